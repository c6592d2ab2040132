// Gives a grammar's warnings to `process.emitWarning`.
'use strict';

/** @param {string[]} messages */
function warn(messages) {
  for (const message of messages) {
    process.emitWarning(message, { type: 'GlrMaskWarning', code: 'GLRMASK_GRAMMAR', ctor: warn });
  }
}

module.exports = { warn };
