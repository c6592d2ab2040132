// The part of the Node package's types that the interface definition cannot express.

import type { ErrorCode, TokenRange } from './generated/index.cjs';

/** A failure in native code. Wrong types raise `TypeError` instead, and bad numbers `RangeError`. */
export declare class GlrMaskError extends Error {
  constructor(
    code: ErrorCode,
    message: string,
    details?: Partial<Pick<GlrMaskError, 'kind' | 'pointer' | 'line' | 'column' | 'rows'>>,
  );
  /** The layer that refused the call. */
  readonly code: ErrorCode;
  /** The class of the error, such as `unsupported` or `rejected`. */
  readonly kind: string;
  /** The JSON pointer to the cause, if it lies in a schema. */
  readonly pointer: string | null;
  /** The line of the cause, from 1, if it lies in source text. */
  readonly line: number | null;
  /** Its column, from 1, in Unicode scalars. */
  readonly column: number | null;
  /** The rows of a batch whose masks could not be made, in ascending order. */
  readonly rows: readonly number[];
}

/** `AbortSignal`, without making the package need the types of Node or of the DOM. */
type Signal = typeof globalThis extends { AbortSignal: { prototype: infer T } } ? T : never;

/** The option that every method which returns a promise has. */
export interface Abortable {
  /** Once it aborts, the promise rejects with its reason, and the work stops. */
  readonly signal?: Signal | null | undefined;
}

/** A position in a stream, which may pass `Number.MAX_SAFE_INTEGER`. */
export type ByteOffset = bigint;

/** A chat template, named templates as a tokenizer has them, or a whole `tokenizer_config.json`. */
export type ChatTemplate = string | object;

/** JSON text, or the object or array that it parses to, with any `Schema` where it holds one. */
export type Json = string | object;

/** An assistant's message, in the shape of OpenAI's chat API. */
export interface Message {
  role: 'assistant';
  content: string | null;
  reasoning_content?: string;
  tool_calls?: {
    id: string;
    type: 'function';
    /** `arguments` is an object, or if that was asked for, JSON text. */
    // biome-ignore lint/suspicious/noExplicitAny: as from `JSON.parse`, since only the tool knows its type
    function: { name: string; arguments: any };
  }[];
}

/** One token ID, or several. */
export type OneOrMoreIds = number | Iterable<number>;

/** One mask, as `fillMask` writes it. */
export type PackedMask = Uint32Array;

/**
 * A JSON Schema: its text or its value. Or a Zod 4 type, which allows only what it parses with
 * nothing dropped. Or another library's type that has Standard JSON Schema or `toJSONSchema()`.
 */
export type Schema = string | boolean | object;

/** What a model generated: its text with the special tokens in it, perhaps as bytes, or its token IDs. */
export type TextOrTokens = string | Uint8Array | Iterable<number | bigint>;

/** Pairs of a token's ID and its bytes, such as a `Map`. */
export type TokenEntries = Iterable<readonly [id: number, bytes: Uint8Array]>;

/** Half-open ranges of token IDs. */
export type TokenRanges = Iterable<TokenRange>;

/** A token's ID or a special token's name, or several of them. */
export type TokenRefs = number | string | Iterable<number | string>;

/** The text of a `tokenizer.json`, its bytes, or the object that it parses to. */
export type TokenizerJson = string | Uint8Array | object;

/** Whether a reply calls a tool, and which: a word, or an object of any vendor's API. */
export type ToolChoice = 'auto' | 'required' | 'any' | 'none' | object;

/**
 * Definitions of tools: a list, a request that holds one, or JSON text of either. Or an object of
 * them by name, in which a tool may be just the type of its arguments.
 */
export type Tools = string | object;
