"""The built-in stop words: English function words, with their contractions."""

_GROUPS = (
    "a an the this that these those each every either neither some any no all both few more most other such same own",
    "i me my mine myself we us our ours ourselves you your yours yourself yourselves he him his himself",
    "she her hers herself it its itself they them their theirs themselves",
    "who whom whose which what when where why how there here then",
    "am is are was were be been being have has had having do does did doing",
    "can cannot could may might must shall should will would",
    "about above across after against along among around at before behind below between by down during for from in",
    "into of off on onto out over through to toward towards under until up upon with within without",
    "and or nor but if because as so than though although unless whether while",
    "not also again just only once too very yet",
    "i'm i've i'd i'll we're we've we'd we'll you're you've you'd you'll he's he'd he'll she's she'd she'll",
    "it's it'll they're they've they'd they'll that's there's here's what's who's let's",
    "isn't aren't wasn't weren't haven't hasn't hadn't don't doesn't didn't",
    "can't couldn't mustn't shouldn't won't wouldn't",
    "s t nt n't 's 'd 'm 'll 're 've",  # what is left where a text has split its contractions
)

ENGLISH_STOP_WORDS = tuple(word for group in _GROUPS for word in group.split())
