// Takes a job as JSON, performs its steps with an official TypeScript client, and prints the results as JSON.
const job = JSON.parse(process.argv[2]);
const v1 = job.client === "sdk";
const from = (path, main = "") => import(v1 ? `@modelcontextprotocol/sdk/client/${path}.js` : `@modelcontextprotocol/client${main}`);

const options = { requestInit: { headers: job.headers } };
const transports = {
  stdio: async () => new (await from("stdio", "/stdio")).StdioClientTransport(job.stdio),
  http: async () => new (await from("streamableHttp")).StreamableHTTPClientTransport(new URL(`${job.url}/mcp`), options),
  sse: async () => new (await from("sse")).SSEClientTransport(new URL(`${job.url}/sse`), options),
};

const { Client } = await from("index");
const client = new Client({ name: "test", version: "1" }, job.client === "auto" ? { versionNegotiation: { mode: "auto" } } : {});
await client.connect(await transports[job.transport]());

const out = {
  version: v1 ? null : client.getNegotiatedProtocolVersion(),
  instructions: client.getInstructions(),
  tools: (await client.listTools()).tools.map((tool) => tool.name),
  prompts: (await client.listPrompts()).prompts.map((prompt) => prompt.name),
  calls: [],
  texts: [],
};
for (const [name, args] of job.calls) out.calls.push(await client.callTool({ name, arguments: args }));
for (const [name, args] of job.prompts) out.texts.push((await client.getPrompt({ name, arguments: args })).messages[0].content.text);
await client.close();
console.log(JSON.stringify(out));
