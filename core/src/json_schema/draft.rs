//! The drafts of JSON Schema, and the keywords that each one has.

/// Ordered by age.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum SchemaDraft {
    V4,
    V6,
    V7,
    V2019,
    V2020,
    /// No `$schema`, or one that is not known: 2020-12, with the older spellings understood too.
    Unstated,
    /// No `$schema` either, and written for Gemini: keywords may be null, or in snake case.
    Gemini,
}

impl SchemaDraft {
    /// Returns `None` for the drafts before 4, which differ too much to be read as any other.
    pub fn named(uri: &str) -> Option<Self> {
        let path = uri.split_once("json-schema.org/").map_or("", |(_, path)| path);
        Some(match path.rsplit_once('/').map_or("", |(draft, _)| draft) {
            "draft-00" | "draft-01" | "draft-02" | "draft-03" => return None,
            "draft-04" => Self::V4,
            "draft-06" => Self::V6,
            "draft-07" => Self::V7,
            "draft/2019-09" => Self::V2019,
            "draft/2020-12" => Self::V2020,
            _ => Self::Unstated,
        })
    }

    /// Whether `$schema` names this draft. If so, OpenAPI's and Gemini's additions mean nothing.
    pub fn is_stated(self) -> bool {
        self < Self::Unstated
    }

    /// Whether `$ref` voids the keywords beside it.
    pub fn ref_stands_alone(self) -> bool {
        self <= Self::V7
    }

    /// Whether `keyword` can make a value invalid in this draft. Any other is an annotation.
    pub fn asserts(self, keyword: &str) -> bool {
        match keyword {
            "type"
            | "enum"
            | "$ref"
            | "allOf"
            | "anyOf"
            | "oneOf"
            | "not"
            | "format"
            | "pattern"
            | "minLength"
            | "maxLength"
            | "minimum"
            | "maximum"
            | "exclusiveMinimum"
            | "exclusiveMaximum"
            | "multipleOf"
            | "items"
            | "additionalItems"
            | "minItems"
            | "maxItems"
            | "uniqueItems"
            | "properties"
            | "patternProperties"
            | "required"
            | "additionalProperties"
            | "minProperties"
            | "maxProperties"
            | "dependencies" => true,
            "const" | "contains" | "propertyNames" => self >= Self::V6,
            "if" | "then" | "else" => self >= Self::V7,
            "dependentRequired"
            | "dependentSchemas"
            | "minContains"
            | "maxContains"
            | "unevaluatedItems"
            | "unevaluatedProperties" => self >= Self::V2019,
            "$recursiveRef" => self == Self::V2019 || !self.is_stated(),
            "prefixItems" | "$dynamicRef" => self >= Self::V2020,
            _ => false,
        }
    }
}
