// Prints the errors that the Khronos validator finds in a GLB, as JSON.
const [validator, path] = process.argv.slice(2);
require(validator)
  .validateBytes(new Uint8Array(require("node:fs").readFileSync(path)), { maxIssues: 0 })
  .then(({ issues }) => console.log(JSON.stringify(issues.messages.filter((it) => it.severity === 0))));
