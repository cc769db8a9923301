// The entry point `hubfn/testing`. It imports no test runner: whatever goes wrong is thrown.
export { type HubActions, type Outcome, type TestHub, testHub } from './test-hub.js';
export { replay, type Replayed, type ReplayOptions } from './replay.js';
export type { Files, Functions, HubOptions, Manifests } from './fixture.js';
export type { HubView } from './view.js';
export type { Answer, Answers } from './wire.js';
export type { HttpRequest } from '../controller/calls.js';
export type { SentEvent } from '../controller/outside.js';
export { simulate, type Simulated, type SimulateOptions } from './simulation/simulate.js';
export type { Check, SimulatedHub } from './simulation/history.js';
