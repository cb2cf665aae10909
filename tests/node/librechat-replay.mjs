// Connects as LibreChat does, with its SDK version, once for each token. Prints the HTTP replies and the tool results.
import { Client } from "librechat-sdk/client/index.js";
import { StreamableHTTPClientTransport } from "librechat-sdk/client/streamableHttp.js";

const { server, tokens } = JSON.parse(process.argv[2]);
const replies = {};

async function counting(url, init) {
  const response = await fetch(url, init);
  const line = `${init.method} ${response.status}`;
  replies[line] = (replies[line] ?? 0) + 1;
  return response;
}

async function person(token) {
  const filled = Object.entries(server.headers).map(([name, value]) => [name, value.replace("{{MEMOS_TOKEN}}", token)]);
  const requestInit = { headers: Object.fromEntries(filled) };
  const transport = new StreamableHTTPClientTransport(new URL(server.url), { requestInit, fetch: counting });
  const client = new Client({ name: "@librechat/api-client", version: "1" }, { capabilities: {} });
  const errors = [];
  client.onerror = (error) => errors.push(error.message);
  await client.connect(transport, { timeout: server.initTimeout });
  await client.ping();
  const { tools } = await client.listTools();
  await client.ping();
  const result = await client.callTool({ name: "search", arguments: {} }, undefined, { timeout: server.timeout });
  await transport.terminateSession();
  const outcome = { tools: tools.length, result, errors: [...errors] };
  await client.close();
  return outcome;
}

console.log(JSON.stringify({ people: await Promise.all(tokens.map(person)), replies }));
