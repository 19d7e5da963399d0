//! F-strings, which become templates for `str.format` with their constant parts filled in.

use super::value::Value;
use super::{FOLDED_TEXT_LIMIT, Flow, Lowering};
use crate::syntax::TextPart;
use crate::types::Constant;

impl Lowering<'_> {
    /// An f-string as a template for `str.format`, and the values of its fields.
    pub(super) fn template(&mut self, parts: &[TextPart]) -> Flow<(String, Vec<Value>)> {
        let escaped = |text: &str| text.replace('{', "{{").replace('}', "}}");
        let (mut template, mut fields) = (String::new(), Vec::new());
        for part in parts {
            let (expr, conversion, specification) = match part {
                TextPart::Literal(text) => {
                    template += &escaped(text);
                    continue;
                }
                TextPart::Field(expr, conversion, specification) => (expr, conversion, specification),
            };
            let value = self.expression(expr)?;
            if let Some(text) = self.constant_text(&value).filter(|text| {
                conversion.is_none() && specification.is_empty() && template.len() + text.len() <= FOLDED_TEXT_LIMIT
            }) {
                template += &escaped(&text);
                continue;
            }
            let (specification, inner_fields) = self.template(specification)?;
            template +=
                &format!("{{{}:{specification}}}", conversion.map(|letter| format!("!{letter}")).unwrap_or_default());
            fields.extend([value].into_iter().chain(inner_fields));
        }
        Ok((template, fields))
    }

    /// `str(value)`, for the constants that the library's messages are made of.
    fn constant_text(&self, value: &Value) -> Option<String> {
        match value.as_constant() {
            Some(Constant::Str(text)) => Some(text.to_string()),
            Some(Constant::DType(dtype)) if self.in_library() || dtype.number().is_some() => Some(dtype.to_string()),
            _ if value.as_scalar()?.number == crate::types::Number::Bool => None,
            _ => self.known_integer(value).map(|integer| integer.to_string()),
        }
    }
}
