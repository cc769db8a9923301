import { type Redact, redactorWith } from '../../eventing/redaction/redact.js';
import { OCM_SECRETS } from '../../functions/_ocm/secrets.js';

/** The one door through which every command's objects leave. */
export const redact: Redact = redactorWith(OCM_SECRETS);
