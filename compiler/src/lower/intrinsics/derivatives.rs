//! The primitives with which the library takes derivatives and gives rules for them. They only leave markers for the pass
//! `differentiate`.

use rustc_hash::FxHashMap;

use crate::Effect;
use crate::analysis::memory::places::{Places, buffers_among};
use crate::analysis::survey::Survey;
use crate::ir::{self, Builder, Kind, Level, Marker, Op, Operands, Origin, Primitive};
use crate::library;
use crate::lower::calls::Callee;
use crate::lower::flow::{Context, Exception};
use crate::lower::value::Value;
use crate::lower::{Flow, Lowering, Stop, reached};
use crate::source::Span;
use crate::types::Type;

const LEVEL_LIMIT: Level = 6;
const OVERLAP: &str = "a function that is differentiated stores to an array or a container that shares its memory with \
                       another of its arguments or globals; pass a copy of one";

/// The derivatives around a piece of code.
#[derive(Clone, Copy, Default, PartialEq, Eq, Hash)]
pub struct Derivatives {
    pub level: Level,
    /// A bit for each, from the innermost: whether it is in reverse mode.
    modes: u8,
}

impl Lowering<'_> {
    pub(in crate::lower) fn derivative_level(&self) -> Level {
        self.control.context.derivatives.level
    }

    pub(super) fn derivative_primitive(&mut self, name: &str, arguments: &[Value]) -> Flow<Option<Value>> {
        let Derivatives { level, modes } = self.control.context.derivatives;
        Ok(Some(match (name, arguments) {
            ("derivative_mode", []) if level == 0 => Value::none(),
            ("derivative_mode", []) => Value::text(if modes & 1 == 1 { "reverse" } else { "forward" }),
            ("differentiate", [mode, function]) => self.region(self.require_text(mode)? == "reverse", function)?,
            ("effects_of", [function, arguments]) => self.effects_of(function, arguments)?,
            ("refuse_derivative", [function, message, hint]) => {
                return Err(self.refuse_derivative(function, message, hint)?);
            }
            ("attribute_names", [value]) => {
                Value::tuple(self.attribute_names(value).iter().map(|name| Value::text(name)))
            }
            ("remade", [value, parts]) => self.remade(value, parts.parts())?,
            _ if level == 0 => return Ok(None),
            ("one_level_down", [function]) => self.one_level_down(|this| this.call(function, Vec::new().into()))?,
            ("held", [number]) => self.each_word(Op::Hold(level), number, &[])?,
            ("without_rule", [number]) => self.each_word(Op::Opaque, number, &[])?,
            ("with_slope", [number, operand, slope]) => self.each_word(Op::Slope(level), number, &[operand, slope])?,
            ("seeds_in" | "taps_in", [buffer]) => {
                let stand_in = self.values.new_buffer(Origin::Allocated);
                let marker = if name == "seeds_in" { Marker::Seeds } else { Marker::Taps };
                self.append(Kind::Marker(level, marker), &buffer.words, &[stand_in]);
                Value::buffer(stand_in)
            }
            ("is_varied" | "is_overwritten", [array]) => {
                let marker = if name == "is_varied" { Marker::IsVaried } else { Marker::IsOverwritten };
                let buffer = self.require_array(array)?.buffer;
                Value::bool(self.produce(Kind::Marker(level, marker), &[buffer], Primitive::Bool))
            }
            ("reinterpret", [buffer]) => {
                self.append(Kind::Marker(level, Marker::Reinterpret), &buffer.words, &[]);
                Value::none()
            }
            ("sweep", [inputs, outputs, function]) => self.sweep(inputs, outputs, function).map(|()| Value::none())?,
            _ => return Ok(None),
        }))
    }

    /// An operation on a real float, to whose type the further operands are converted.
    fn each_word(&mut self, op: Op, number: &Value, others: &[&Value]) -> Flow<Value> {
        let (scalar, word) = (self.require_number(number)?, number.words[0]);
        let (ty, mut operands) = (self.values.ty(word), vec![word]);
        for other in others {
            self.require_number(other)?;
            operands.push(self.values.convert(other.words[0], ty.primitive));
        }
        if scalar.kind() != crate::types::Kind::Float {
            return Err(self.library_error(format!("`{op}` needs a real float")));
        }
        let is_constant = self.values.bits(operands[others.len().min(1)]).is_some();
        Ok(Value::scalar(scalar, &[if is_constant { word } else { self.values.pure(op, ty, &operands) }]))
    }

    /// The bits of a number. No derivative can follow what is then done to those of a float.
    pub(in crate::lower) fn bits_of(&mut self, word: ir::Value, to: Primitive) -> ir::Value {
        let is_float = self.values.primitive(word).is_float() && self.values.bits(word).is_none();
        let word = if is_float && self.derivative_level() > 0 { self.values.unary(Op::Opaque, word) } else { word };
        self.values.bitcast(word, to)
    }

    /// The function beside one of the library that gives its slopes, if they are needed here.
    pub(in crate::lower) fn slopes_of(&self, callee: &Callee, arguments: &[Value]) -> Option<Value> {
        let item =
            callee.item.filter(|_| self.derivative_level() > 0 && !arguments.iter().all(|it| self.is_known(it)))?;
        let name = format!("{}_slopes", item.path_in_library());
        library::index().named(&name).map(|_| Value::library(&name))
    }

    fn with_derivatives<T>(&mut self, derivatives: Derivatives, run: impl FnOnce(&mut Self) -> T) -> T {
        self.in_context(Context { derivatives, ..self.control.context }, run)
    }

    fn one_level_down<T>(&mut self, run: impl FnOnce(&mut Self) -> T) -> T {
        let Derivatives { level, modes } = self.control.context.derivatives;
        self.with_derivatives(Derivatives { level: level - 1, modes: modes >> 1 }, run)
    }

    fn region(&mut self, is_reverse: bool, function: &Value) -> Flow<Value> {
        let Derivatives { level, modes } = self.control.context.derivatives;
        if level == LEVEL_LIMIT {
            let message = format!("derivatives nest beyond the limit of {LEVEL_LIMIT}");
            return Err(self.error("limit", message, "check that no function calls its own derivative"));
        }
        let inner = Derivatives { level: level + 1, modes: modes << 1 | u8::from(is_reverse) };
        let (overlap, _) = self.failure(Exception::builtin("ValueError", OVERLAP, &[]))?;
        self.append(Kind::Marker(inner.level, Marker::Begin { is_reverse, overlap }), &[], &[]);
        let outcome = self.with_derivatives(inner, |this| this.call(function, Vec::new().into()))?;
        let Some([result, sweeps]) = outcome.items().and_then(|items| <[_; 2]>::try_from(items).ok()) else {
            return Err(self.library_error("a region gives a result and a number of sweeps"));
        };
        let sweeps = self.index_word(&sweeps, "a number of sweeps")?;
        self.append(Kind::Marker(inner.level, Marker::End), &[sweeps], &[]);
        Ok(result)
    }

    fn sweep(&mut self, inputs: &Value, outputs: &Value, function: &Value) -> Flow<()> {
        let (mark, label, level) = (self.values.mark(), self.values.new_label(), self.derivative_level());
        let is_needed = self.values.anchored(Primitive::Bool);
        let shadows: Operands =
            inputs.words.iter().chain(&outputs.words).map(|_| self.values.new_buffer(Origin::Unknown)).collect();
        let (mut body, outcome) = self.apart(|this| {
            let given = Vec::from_iter(shadows.iter().map(|&shadow| Value::buffer(shadow)));
            let turn = Value::int(this.produce(Kind::Marker(level, Marker::Turn), &[], Primitive::I64));
            this.one_level_down(|this| this.call(function, vec![Value::tuple(given), turn].into()))
        });
        body.extend(reached(outcome)?.into_iter().flat_map(|_| self.nested(|this| this.jump(label, &[])).0));
        // As arguments of the marker, the buffers that the sweep uses stay in memory, and no pass moves their code into it.
        let mut others = Vec::new();
        ir::walk(&body, &mut |inner| others.extend(buffers_among(&self.values, &inner.arguments)));
        others.retain(|buffer| buffer.mark() < mark);
        others.sort_unstable();
        others.dedup();
        let (marker, arguments) =
            (Marker::Rule { inputs: inputs.words.len() }, [&inputs.words, &outputs.words, &others[..]]);
        self.append(Kind::Marker(level, marker), &arguments.concat(), &[&[is_needed], &shadows[..]].concat());
        let (skipped, ()) = self.nested(|this| this.jump(label, &[]));
        self.append(Kind::If(label, [body, skipped]), &[is_needed], &[]);
        Ok(())
    }

    /// Whether `function()` does anything but return, and for each argument whether it stores to its arrays of floats and
    /// whether to anything else of it.
    fn effects_of(&mut self, function: &Value, arguments: &Value) -> Flow<Value> {
        let (_, (mut body, outcome)) = self.trial(|this| this.apart(|this| this.call(function, Vec::new().into())));
        reached(outcome)?;
        self.control.apply_patches(&mut body);
        let survey = Survey::of(&mut self.values, &self.functions, &body);
        let places = Places::of(&self.values, &survey, &FxHashMap::default());
        let is_seen =
            |kind: &Kind| matches!(kind, Kind::Routine(_, id) if matches!(id.effect, Effect::Draws | Effect::Outside));
        let has_effects = places.all.iter().any(|place| place.is_outer && place.is_written())
            || survey.steps.iter().any(|step| is_seen(&step.instruction.kind));
        let changes = |argument: Value| {
            let buffers = buffers_among(&self.values, &argument.words);
            let written: Vec<_> = buffers.iter().flat_map(|&buffer| places.written_within(buffer)).collect();
            [written.iter().any(|place| place.takes_floats), written.iter().any(|place| place.takes_others)]
        };
        let changes: Vec<_> = arguments.parts().into_iter().map(changes).collect();
        let changes = Value::tuple(changes.into_iter().map(|flags| Value::tuple(flags.map(|flag| self.bool(flag)))));
        Ok(Value::tuple([self.bool(has_effects), changes]))
    }

    /// A refusal at the heading of the user's function that is differentiated.
    fn refuse_derivative(&mut self, function: &Value, message: &Value, hint: &Value) -> Flow<Stop> {
        let (message, hint) = (self.require_text(message)?.into(), self.require_text(hint)?.into());
        let mut refusal = self.diagnostic(self.values.site, "derivative", message, hint);
        if let Type::Constant(crate::types::Constant::Function(_) | crate::types::Constant::Closure(_)) = function.ty {
            let Callee { source, name, function, .. } = self.callee(function)?;
            refusal.trace.push(source.locate(&name, Span { end: function.span.start + 3, ..function.span }));
        }
        Ok(Stop::Error(Box::new(refusal)))
    }
}
