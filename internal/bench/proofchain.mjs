// @ts-check
// Runs ProofChain's own verifier: node proofchain.mjs EXPORT KEY
import { readFileSync } from "node:fs";
import { createProofChain } from "@claude-flow/guidance/proof";

/** @type {string[]} */
const [path, signingKey] = process.argv.slice(2);
/** @type {{import(exported: unknown): void, verifyChain(): boolean}} */
const chain = createProofChain({ signingKey });
chain.import(JSON.parse(readFileSync(path, "utf8")));
process.exit(chain.verifyChain() ? 0 : 1);
