// The action's second half: it holds the token, and reads nothing of the pull request but the finished comment.
/* global console, fetch, process, AbortSignal */
import { readFileSync } from 'node:fs';

const { GITHUB_API_URL, GITHUB_REPOSITORY, COMMENT_FILE, COMMENT_NAME, COMMENT_ISSUE, COMMENT_TOKEN } = process.env;
const ISSUES = `/repos/${GITHUB_REPOSITORY}/issues`;
const MARK = `<!-- hubfn plan: ${encodeURIComponent(COMMENT_NAME)} -->\n`;
const PAGE = 100;

async function github(method, path, body) {
  const response = await fetch(GITHUB_API_URL + path, {
    method,
    headers: { authorization: `Bearer ${COMMENT_TOKEN}`, accept: 'application/vnd.github+json' },
    body: body && JSON.stringify(body),
    signal: AbortSignal.timeout(60_000),
  });
  if (response.ok) return response.json();
  throw Object.assign(new Error(`GitHub answered ${response.status} to ${method} ${path}`), {
    status: response.status,
  });
}

// Anybody can write the mark, so the author counts too. An app's token has no user to ask for.
async function earlierComment() {
  const me = await github('GET', '/user').catch(() => undefined);
  const isOurs = ({ user, body }) => (me ? user?.id === me.id : user?.type === 'Bot') && body?.startsWith(MARK);
  for (let page = 1; ; page++) {
    const comments = await github('GET', `${ISSUES}/${COMMENT_ISSUE}/comments?per_page=${PAGE}&page=${page}`);
    const ours = comments.find(isOurs);
    if (ours || comments.length < PAGE) return ours;
  }
}

try {
  const body = MARK + readFileSync(COMMENT_FILE, 'utf8');
  const earlier = await earlierComment();
  if (!earlier) await github('POST', `${ISSUES}/${COMMENT_ISSUE}/comments`, { body });
  else if (earlier.body !== body) await github('PATCH', `${ISSUES}/comments/${earlier.id}`, { body });
} catch (error) {
  if (error.status === 403) {
    const advice = 'The token needs "pull-requests: write", which that of a fork never has.';
    console.log(`::warning::${error.message}. ${advice} The plan is in this run's summary.`);
  } else {
    console.log(`::error::The comment was not posted: ${error.message}`);
    process.exitCode = 1;
  }
}
