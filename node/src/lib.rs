//! The private addon of the Node package: plain functions over handles.
//!
//! `generated` holds the functions. The other modules are what they call to convert each type, and
//! `js` is the only one that touches Node-API.

mod custom;
mod error;
mod generated;
mod handle;
mod js;
mod lift;
mod lower;
mod worker;

use std::sync::Arc;

use js::Function;
use lower::Lower;
use napi::JsValue;
use napi::bindgen_prelude::Object;

/// The functions that the definition does not describe.
const RUNTIME: &[(&str, Function)] = &[
    ("connect", |js, &[helpers, ..]| js.connect(helpers)?.lower(js)),
    ("describe", |js, &[handle, ..]| handle::describe(handle)?.lower(js)),
    ("dispose", |js, &[handle, ..]| handle::dispose(handle)?.lower(js)),
    ("newStopper", |js, _| handle::create(js, Arc::<worker::Stopper>::default())),
    ("stop", |js, &[stopper, ..]| worker::stop(stopper)?.lower(js)),
];

#[napi_derive::napi(module_exports)]
pub fn register(exports: Object) -> napi::Result<()> {
    let exports = js::Value::from(exports.to_unknown());
    for (name, function) in RUNTIME.iter().chain(generated::FUNCTIONS) {
        let exported = exports.js().function(name, function).and_then(|it| exports.set(name, it));
        exported.map_err(|_| napi::Error::from_reason(format!("cannot export {name}")))?;
    }
    Ok(())
}
