// In this folder, with a server running: npm install && buf generate && node client.js

import { randomUUID } from "node:crypto";
import { readFileSync } from "node:fs";
import { homedir } from "node:os";
import { createClient } from "@connectrpc/connect";
import { createGrpcTransport } from "@connectrpc/connect-node";
import { AccessService } from "./gen/sealmem/v1/access_pb.js";
import { MemoryService } from "./gen/sealmem/v1/memory_pb.js";

const home = process.env.SEALMEM_HOME ?? `${homedir()}/.sealmem`;
const fromHome = (name) => readFileSync(`${home}/agent/${name}`, "utf8").trim();
const as = (token) => ({ headers: { authorization: `Bearer ${token}` }, timeoutMs: 5000 });

const transport = createGrpcTransport({ baseUrl: `http://${fromHome("address")}` });
const access = createClient(AccessService, transport);
const memory = createClient(MemoryService, transport);

const { grant } = await access.openSession({ session: "chat-1" }, as(fromHome("token")));
// With a request id, sending this again after a time-out stores it once.
const items = [{ memory: { text: "Deploys are on Tuesday" } }];
await memory.write({ items, requestId: randomUUID() }, as(grant.token));
const { context } = await memory.route({ prompt: "when do we deploy?" }, as(grant.token));
console.log(context);
