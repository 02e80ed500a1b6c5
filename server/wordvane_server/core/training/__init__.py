"""From raw text to word vectors: number the tokens, choose the settings, and let gensim learn."""
