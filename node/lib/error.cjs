'use strict';

/** Declared and documented in `types/support.d.cts`. */
class GlrMaskError extends Error {
  /**
   * @param {string} code
   * @param {string} message
   * @param {{
   *   kind?: string, pointer?: string | null, line?: number | null, column?: number | null,
   *   rows?: readonly number[],
   * }} [details]
   */
  constructor(code, message, details = {}) {
    super(message);
    this.code = code;
    this.kind = details.kind ?? 'invalid_argument';
    this.pointer = details.pointer ?? null;
    this.line = details.line ?? null;
    this.column = details.column ?? null;
    this.rows = details.rows ?? [];
  }

  static {
    GlrMaskError.prototype.name = 'GlrMaskError';
  }
}

module.exports = { GlrMaskError };
