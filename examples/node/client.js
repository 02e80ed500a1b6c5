// A client in another language, from the protos alone: one lookup, then a map's stream.
// Usage: npm install && node client.js [ADDRESS [MODEL]]

const path = require("node:path");
const { promisify } = require("node:util");
const grpc = require("@grpc/grpc-js");
const protoLoader = require("@grpc/proto-loader");

const [address = "127.0.0.1:50051", model = "en"] = process.argv.slice(2);
const definitions = protoLoader.loadSync(["wordvane/v1/lookup_service.proto", "wordvane/v1/map_service.proto"], {
  includeDirs: [path.join(__dirname, "../../protos")],
});
const api = grpc.loadPackageDefinition(definitions).wordvane.v1;

async function main() {
  const lookups = new api.LookupService(address, grpc.credentials.createInsecure());
  const findNeighbors = promisify(lookups.findNeighbors).bind(lookups);
  const found = await findNeighbors({ model, query: { word: "king" }, options: { limit: 3 } });
  console.log(`${found.model}: king is near ${found.neighbors.words.join(", ")}`);

  const maps = new api.MapService(address, grpc.credentials.createInsecure());
  const request = { model, mostFrequent: 500, settings: { rows: 10, columns: 10, epochs: 5 } };
  let parts = 0;
  for await (const { epoch, part } of maps.trainMap(request)) {
    if (epoch) console.log(`epoch ${epoch.epoch}: error ${epoch.quantizationError.toFixed(3)}`);
    if (part) parts += 1;
  }
  console.log(`the map came in ${parts} parts`);
}

main().catch((error) => {
  console.error(error.details ?? error);
  process.exitCode = 1;
});
