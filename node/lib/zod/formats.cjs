// The checks of a string's form, as patterns. Most hold their own expression. The rest are code in
// Zod, and have a pattern here for the ordinary strings that this code accepts.
'use strict';

const { escaped, matchedBy } = require('./characters.cjs');
const { Refusal } = require('./internals.cjs');
const { patternOf, patternWithin } = require('./regex.cjs');

/** @typedef {import('./internals.cjs').Check} Check */

const OCTET = String.raw`(?:25[0-5]|2[0-4]\d|1\d\d|[1-9]?\d)`;
const IPV4 = String.raw`${OCTET}(?:\.${OCTET}){3}`;
const IPV6 = ipv6();

/** No two hyphens meet, since a label that starts with `xn--` must be valid Punycode. */
const LABEL_REST = '[a-z0-9]*(?:-[a-z0-9]+)*';
/** A last label that is a number would make the host an IPv4 address. */
const DOMAIN = String.raw`(?:[a-z0-9]${LABEL_REST}\.)*[a-z]${LABEL_REST}`;
const ANY_HOST = String.raw`(?:${DOMAIN.replaceAll('a-z', 'A-Za-z')}|${IPV4}|\[${IPV6}\])`;
/**
 * Names of up to 253 characters, as DNS allows. To count them all and each label's at once makes
 * masks slow, so only the first label may have its full length.
 */
const SHORT_LABELS = String.raw`${label(63)}\.(?:${label(32)}\.){0,5}`;
const PUBLIC_DOMAIN = `${SHORT_LABELS}[A-Za-z]{2,24}`;
/** The `hostname` of `z.httpUrl()`, which later versions of Zod give a length. */
const ZOD_DOMAINS = [
  /^([a-zA-Z0-9](?:[a-zA-Z0-9-]{0,61}[a-zA-Z0-9])?\.)+[a-zA-Z]{2,}$/.source,
  /^(?=.{1,253}$)([a-zA-Z0-9](?:[a-zA-Z0-9-]{0,61}[a-zA-Z0-9])?\.)+[a-zA-Z]{2,63}$/.source,
];
const USER = String.raw`[\w.~%-]+(?::[\w.~%-]*)?@`;
const PORT = String.raw`:(?:[1-5]?\d{1,4}|6[0-4]\d{3}|65[0-4]\d\d|655[0-2]\d|6553[0-5])`;
const URL_TEXT = String.raw`[^\x00-\x20"<>\\\x7f-\x9f\s]*`;
const SCHEME = '[a-z][a-z0-9+.-]*';
/** The URL standard reads a host after these, with or without `//`. */
const SPECIAL_SCHEME = '(?:https?|wss?|ftp|file)';
/** What a `protocol` expression is tried on, besides the words that it holds. */
const KNOWN_SCHEMES = `http https ws wss ftp ftps sftp ssh git file mailto tel urn data s3 postgres
  postgresql mysql mongodb mongodb+srv redis rediss amqp amqps`.split(/\s+/);

const JWT_ALGORITHMS = ['HS', 'RS', 'ES', 'PS']
  .flatMap((family) => [256, 384, 512].map((bits) => `${family}${bits}`))
  .concat('EdDSA');

/** @type {Record<string, (check: Check) => string[]>} Patterns that are exact. */
const EXACT = {
  base64: () => ['^(?:[A-Za-z0-9+/]{4})*(?:[A-Za-z0-9+/]{2}==|[A-Za-z0-9+/]{3}=)?$'],
  base64url: () => [String.raw`^(?:[\w-]{4})*(?:[\w-]{2,3})?$`],
  cidrv6: () => [String.raw`^${IPV6}/(?:12[0-8]|1[01]\d|[1-9]?\d)$`],
  ends_with: ({ suffix }) => [`${escaped(suffix)}$`],
  ipv6: () => [`^${IPV6}$`],
  starts_with: ({ prefix }) => [`^${escaped(prefix)}`],
};

/** @type {Record<string, Record<import('./internals.cjs').Side, (check: Check) => string[]>>} */
const APPROXIMATE = {
  credit_card: { offered: refuseChecksum, tolerated: () => [String.raw`^[\d -]+$`] },
  iban: { offered: refuseChecksum, tolerated: () => ['^[A-Z0-9]+$'] },
  includes: {
    offered: ({ includes, position }) => [
      (position > 0 ? String.raw`^[\s\S]{${Math.ceil(position)},}` : '') + escaped(includes),
    ],
    tolerated: ({ includes }) => [escaped(includes)],
  },
  jwt: { offered: jwt, tolerated: () => [String.raw`^[^.]+\.[^.]*\.[^.]*$`] },
  url: { offered: url, tolerated: () => [':'] },
};

/**
 * The patterns that a string must all match.
 * @param {Check} check
 * @param {import('./internals.cjs').Side} side
 * @returns {string[]}
 */
function formatPatterns(check, side) {
  // `z.stringFormat` has a function, and may take any name.
  const name = check.fn ? '' : check.format;
  const builtIn = EXACT[name] ?? APPROXIMATE[name]?.[side];
  if (builtIn) return builtIn(check);
  return check.pattern ? [patternOf(check.pattern, side)] : [];
}

/**
 * @param {Check} check
 * @returns {never}
 */
function refuseChecksum({ format }) {
  throw new Refusal(
    `has the format ${format}, whose checksum cannot be enforced; ` +
      'give its shape with z.string().regex(), and check the sum afterwards',
  );
}

/** @param {number} most */
function label(most) {
  return `(?![Xx][Nn]--)[A-Za-z0-9](?:[A-Za-z0-9-]{0,${most - 2}}[A-Za-z0-9])?`;
}

/** Eight groups, or up to seven around one `::`. An IPv4 address may stand for the last two. */
function ipv6() {
  const group = '[0-9A-Fa-f]{1,4}';
  const endingIn = (/** @type {number} */ count) =>
    count < 2 ? group.repeat(count) : `(?:${group}:){${count - 2}}(?:${group}:${group}|${IPV4})`;
  const shortened = Array.from({ length: 8 }, (_, after) => {
    const before = after === 7 ? '' : `(?:${group}(?::${group}){0,${6 - after}})?`;
    return `${before}::${endingIn(after)}`;
  });
  return `(?:${[endingIn(8), ...shortened].join('|')})`;
}

/**
 * Zod decodes only the header.
 * @param {Check} check
 */
function jwt(check) {
  const headers = (check.alg ? [check.alg] : JWT_ALGORITHMS)
    .flatMap((alg) => [{ alg, typ: 'JWT' }, { typ: 'JWT', alg }, { alg }])
    .map((header) => Buffer.from(JSON.stringify(header)).toString('base64').replaceAll('=', ''));
  return [String.raw`^(?:${headers.map(escaped).join('|')})\.[\w-]+\.[\w-]*$`];
}

/** @param {Check} check */
function url({ protocol, hostname }) {
  const scheme = protocol ? `(?:${schemesOf(protocol).map(escaped).join('|') || '[]'})` : SCHEME;
  const withHost = (/** @type {string} */ host) =>
    `(?!file:)${scheme}://${host}(?:${PORT})?(?:[/?#]${URL_TEXT})?`;
  if (ZOD_DOMAINS.includes(hostname?.source)) return [`^${withHost(PUBLIC_DOMAIN)}$`];
  if (hostname) return [`^${withHost(`(?:${DOMAIN}|${IPV4})`)}$`, hostPattern(hostname)];

  const local = `(?=file:)${scheme}:///${URL_TEXT}`;
  const opaque = String.raw`(?!${SPECIAL_SCHEME}:)${scheme}:[\w+]${URL_TEXT}`;
  return [`^(?:${withHost(`(?:${USER})?${ANY_HOST}`)}|${opaque}|${local})$`];
}

/** @param {RegExp} protocol */
function schemesOf(protocol) {
  const words = protocol.source.replace(/\\(?=\W)/g, '').toLowerCase();
  const candidates = new Set([...KNOWN_SCHEMES, ...(words.match(new RegExp(SCHEME, 'g')) ?? [])]);
  return [...candidates].filter((scheme) => scheme.search(protocol) >= 0);
}

/**
 * The URLs in whose host `hostname` finds a match. Its `^` is read as the `://` before the host.
 * @param {RegExp} hostname
 */
function hostPattern(hostname) {
  const character = '[a-z0-9.-]';
  const part = { start: '://', end: `(?!${character}|://)`, alphabet: matchedBy(character, '') };
  return `^${SCHEME}(?=:)(?:://${character}*)?(?:${patternWithin(hostname, part)})`;
}

module.exports = { formatPatterns };
