// Finding the server and the token. Files are read on each use, so a change needs no restart.

import { existsSync, readFileSync, realpathSync } from "node:fs";
import { join } from "node:path";
import { credentials } from "@grpc/grpc-js";
import { Failure } from "./failure.js";
import { expand, serverHome } from "./settings.js";

/** @import { Settings } from "./types.js" */

const TLS = "tls://";
const THIS_MACHINE = /(?<=^|^tls:\/\/)(localhost|0\.0\.0\.0)(?=:)/;

/** @param {string} what */
const notConfigured = (what) =>
  new Failure(`${what}; run \`sealmem dsh doctor\``, "NOT_CONFIGURED", "UNAVAILABLE");

/** @param {string} path */
function read(path) {
  try {
    return readFileSync(expand(path));
  } catch (error) {
    throw notConfigured(`cannot read ${path} (${/** @type {NodeJS.ErrnoException} */ (error).code})`);
  }
}

/**
 * @param {Settings} settings
 * @param {string} name
 */
const fromHome = (settings, name) => read(join(serverHome(settings), "agent", name));

/** @param {Settings} settings */
function homeAddress(settings) {
  // A server removes the file when it stops.
  if (!existsSync(join(serverHome(settings), "agent", "address"))) {
    throw notConfigured(`the server is not running in ${serverHome(settings)}`);
  }
  return String(fromHome(settings, "address")).trim();
}

/**
 * Where an address leads, by the same rules as in client/discovery.py.
 * @param {string} address
 */
function endpoints(address) {
  if (!address.startsWith("unix:")) {
    return ["127.0.0.1", "[::1]"].map((host) => address.toLowerCase().replace(THIS_MACHINE, host));
  }
  const path = address.slice("unix:".length);
  return [`unix:${existsSync(path) ? realpathSync.native(path) : path}`];
}

/**
 * A home's token goes only to that home's server.
 * @param {Settings} settings
 * @param {string} address
 */
function homeToken(settings, address) {
  const token = fromHome(settings, "token");
  const own = homeAddress(settings);
  if (endpoints(own).some((endpoint) => endpoints(address).includes(endpoint))) return token;
  const what = `the home's token is for the server at ${own}, so it was not sent to ${address}`;
  const hint = "name a token's file with `sealmem dsh install --token-file`";
  throw new Failure(`${what}; ${hint}`, "NOT_CONFIGURED", "UNAVAILABLE");
}

/**
 * @param {Settings} settings
 * @param {string} address Where the token will be sent.
 */
export function findToken(settings, address) {
  const found = settings.tokenFile ? read(settings.tokenFile) : process.env.SEALMEM_TOKEN;
  const token = String(found || homeToken(settings, address)).trim();
  // gRPC would quote a malformed one in its error.
  if (!/^[!-~]+$/.test(token)) throw notConfigured("the token is empty or malformed");
  return token;
}

/** @param {Settings} settings */
export const findAddress = (settings) =>
  (settings.address || process.env.SEALMEM_ADDRESS || homeAddress(settings)).trim();

/**
 * @param {Settings} settings
 * @param {string} address `HOST:PORT`, `unix:PATH` or `tls://HOST:PORT`.
 */
export function findRoute(settings, address) {
  const secure = address.startsWith(TLS);
  const target = secure ? address.slice(TLS.length) : address;
  if (!/^(unix:.+|[^/\s]+:\d+)$/.test(target)) {
    throw notConfigured("the address is not HOST:PORT, unix:PATH or tls://HOST:PORT");
  }
  const files = [
    settings.tlsCa || process.env.SEALMEM_TLS_CA,
    settings.clientKey || process.env.SEALMEM_CLIENT_KEY,
    settings.clientCert || process.env.SEALMEM_CLIENT_CERT,
  ];
  // Whoever gave certificates does not expect the token to travel in the clear.
  if (!secure && files.some(Boolean) && !target.startsWith("unix:")) {
    throw notConfigured(`TLS files are set, but the address does not start with ${TLS}`);
  }
  if (!secure) return { target, secure, credentials: credentials.createInsecure() };
  const [authority, key, certificate] = files.map((path) => (path ? read(path) : null));
  if (!key !== !certificate) throw notConfigured("a client certificate and its key go together");
  return { target, secure, credentials: credentials.createSsl(authority, key, certificate) };
}
