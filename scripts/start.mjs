// `npm start -- …` is the CLI, run in the folder where it was typed. Bare `npm start` is the demo.
if (process.env.INIT_CWD) process.chdir(process.env.INIT_CWD);
if (process.argv.length === 2) process.argv.push("demo");
await import("../dist/cli/main.js");
