/** Raised when an older hubfn would misread a newer recording. New fields and `dev.hubfn.recording.*` types need not. */
export const RECORDING_VERSION = 1;

/** The first line. Its type also begins those of the recording's other own events. */
export const RECORDING_HEADER = 'dev.hubfn.recording';
/** Carries one object of the starting state. */
export const RECORDING_STATE = `${RECORDING_HEADER}.state`;
/** The starting state is complete. */
export const RECORDING_READY = `${RECORDING_HEADER}.ready`;
/** The watch on a kind was lost. The events after it are what a fresh list showed to differ. */
export const RECORDING_GAP = `${RECORDING_HEADER}.gap`;
