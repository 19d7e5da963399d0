//! Names that are not local variables: those of the user's program, and those of the library.

use super::calls::{Arguments, Callee, Owner};
use super::scopes::Place;
use super::value::{Value, Words, primitive_of};
use super::{Flow, Lowering, Stop, intrinsics};
use crate::abi::Import;
use crate::ir::{Builder, Kind, Primitive};
use crate::library::{self, ItemKind, names};
use crate::types::{Class, Constant, Name, Type};
use crate::{Binding, InputId, Refusal};

pub fn is_module(name: &str) -> bool {
    library::MODULES.contains(&name) || (name.starts_with("library.") && library::index().is_module(name))
}

/// The values of global names that have been met.
#[derive(Default)]
pub struct Globals {
    library_constants: rustc_hash::FxHashMap<crate::types::Name, Value>,
    /// Each with its type as the embedder gave it.
    inputs: Vec<(Source, Type, Value)>,
    /// How often one that the embedder passes has been named.
    pub(super) reads: usize,
}

/// Where a value comes from that every function of the module can read.
#[derive(Clone, Copy, PartialEq)]
enum Source {
    Embedder(InputId),
    /// A buffer of zeros that the entry point allocates.
    Cell(Place),
}

const CELL_BYTES: i64 = 64;

impl Globals {
    /// By its global, each word that the embedder passes.
    pub fn words(&self) -> Vec<Option<crate::ir::Value>> {
        let words =
            self.inputs.iter().flat_map(|(source, _, input)| input.words.iter().map(move |&word| (source, word)));
        words.map(|(source, word)| matches!(source, Source::Embedder(_)).then_some(word)).collect()
    }
}

impl Lowering<'_> {
    pub(super) fn name(&mut self, name: &Name) -> Flow<Value> {
        if let Some(variable) = self.find_variable(name) {
            return self.read_variable(name, variable);
        }
        match self.frame().callee.owner {
            Owner::Host(function) => {
                let answer = self.resolver.name(function, name);
                let binding = answer.map_err(|refusal| self.refused(refusal))?.ok_or_else(|| {
                    let hint = match library::closest(name, self.frame().callee.function.locals.keys()) {
                        Some(nearest) => format!("did you mean `{nearest}`?"),
                        None => "define or import it before the kernel is first called".into(),
                    };
                    self.error("undefined-name", format!("name '{name}' is not defined"), hint)
                })?;
                let value = self.bind(binding, None)?;
                self.note_awaited_global(&Constant::Function(function), name, &value);
                Ok(value)
            }
            Owner::Library(file) => {
                let qualified = library::index().resolve(file, name).unwrap_or_else(|| format!("builtins.{name}"));
                self.library_value(&qualified)?
                    .ok_or_else(|| self.library_error(format!("`{qualified}` is not supported")))
            }
        }
    }

    pub(super) fn import(&mut self, module: &str) -> Flow<Value> {
        if !library::MODULES.contains(&module) {
            return Err(self.error(
                "unsupported",
                format!("a kernel cannot import `{module}`"),
                "import it outside the function",
            ));
        }
        Ok(Value::library(module))
    }

    pub(super) fn refused(&self, refusal: Refusal) -> Stop {
        self.error("unsupported", refusal.message, refusal.hint)
    }

    /// What a qualified name stands for, under its one proper name; `None` if the library lacks it.
    pub(super) fn library_value(&mut self, name: &str) -> Flow<Option<Value>> {
        if let Some(nan) = self.named_nan(name) {
            return Ok(Some(nan));
        }
        let Some(item) = library::index().named(name) else {
            if let Some(number) = names::scalar_type(name) {
                return Ok(Some(Value::library(&format!("numpy.{number}"))));
            }
            let exists = is_module(name) || names::is_built_in(name) || name.starts_with(intrinsics::PRIMITIVES);
            let exists = exists || self.is_overloaded(&Constant::Library(name.into()));
            return Ok(exists.then(|| Value::library(name)));
        };
        let entry = Value::from(Constant::Library(item.name.clone()));
        if item.kind != ItemKind::Constant {
            return if item.has_decorator("property") {
                self.call(&entry, Arguments::default()).map(Some)
            } else {
                Ok(Some(entry))
            };
        }
        if let Some(known) = self.globals.library_constants.get(name) {
            return Ok(Some(known.clone()));
        }
        let callee = Callee { keeps_variables: true, ..self.callee(&entry)? };
        let local = name.rsplit('.').next().and_then(|name| callee.function.locals.get(name).copied());
        let frame = self.scopes.next();
        self.inline(callee, Vec::new(), None)?;
        let Some(local) = local else { return Ok(None) };
        let value = self.read_variable(name, (frame, local))?;
        if self.is_known(&value) {
            self.globals.library_constants.insert(name.into(), value.clone());
        }
        Ok(Some(value))
    }

    /// The member of a library module, or an error that suggests the nearest.
    pub(super) fn module_member(&mut self, module: &str, member: &str) -> Flow<Value> {
        self.library_value(&format!("{module}.{member}"))?.ok_or_else(|| {
            let shown = |member: &str| match module {
                "builtins" => member.to_owned(),
                _ => format!("{}.{member}", module.replacen("numpy", "np", 1)),
            };
            let hint = match library::nearest(module, member) {
                Some(nearest) => format!(
                    "the nearest supported name is `{}`; otherwise compute it outside the kernel",
                    shown(&nearest)
                ),
                None => "compute it outside the kernel and pass the result in".into(),
            };
            self.error("unsupported", format!("`{}` is not supported in a kernel", shown(member)), hint)
        })
    }

    /// The value of what the resolver answered, found on `owner` if it is an attribute.
    pub(super) fn bind(&mut self, binding: Binding, owner: Option<&Value>) -> Flow<Value> {
        let bind_named = |this: &mut Self, list: Vec<(Name, Binding)>| {
            list.into_iter().map(|(name, binding)| Ok((name, this.bind(binding, None)?))).collect::<Flow<Vec<_>>>()
        };
        Ok(match binding {
            Binding::Constant(Constant::Library(name)) => match name.rsplit_once('.') {
                Some((module, member)) => self.module_member(module, member)?,
                None => self.import(&name)?,
            },
            Binding::Constant(Constant::BigInt(value)) => self.exact_int(&value),
            Binding::Constant(Constant::Namespace(id, class)) => self.global_namespace(id, class)?,
            Binding::Constant(constant) => constant.into(),
            Binding::Call(function) => {
                let function = self.bind(*function, None)?;
                self.call(&function, Arguments::default())?
            }
            Binding::Number(scalar, bits) => {
                let ty = Type::Scalar(scalar);
                let words = bits[..ty.word_count()]
                    .iter()
                    .map(|&bits| self.values.constant(primitive_of(scalar.number), bits))
                    .collect();
                Value { ty, words }
            }
            Binding::Input(id, ty) => self.input(Source::Embedder(id), &ty)?,
            Binding::Unknown => Value { ty: Type::Never, words: Words::new() },
            Binding::Tuple(items) => {
                Value::tuple(items.into_iter().map(|item| self.bind(item, None)).collect::<Flow<Vec<_>>>()?)
            }
            Binding::Object(Class::Host(class), fields) if class.has_plain_instances() => {
                let fields = bind_named(self, fields)?;
                self.global_instance(&class, fields)?
            }
            Binding::Object(class, fields) => Value::object(class, bind_named(self, fields)?),
            Binding::Partial { function, arguments, keywords } => {
                let positional = self.bind(Binding::Tuple(arguments), None)?.parts();
                Value::partial(
                    self.bind(*function, None)?,
                    Arguments { positional, keywords: bind_named(self, keywords)? },
                )
            }
            Binding::Method(function) | Binding::Property(function) => {
                let function = Constant::Function(function).into();
                match owner.filter(|owner| !matches!(owner.as_constant(), Some(Constant::Class(_)))) {
                    Some(owner) if matches!(binding, Binding::Property(_)) => {
                        self.call(&function, vec![owner.clone()].into())?
                    }
                    Some(owner) => Value::partial(function, vec![owner.clone()].into()),
                    None => function,
                }
            }
        })
    }

    /// Lists the hidden inputs, and leaves them in globals if there are other functions to read them.
    pub(super) fn share_inputs(&mut self) -> Vec<(InputId, Type)> {
        let inputs = std::mem::take(&mut self.globals.inputs);
        for (.., cell) in inputs.iter().filter(|(source, ..)| matches!(source, Source::Cell(_))) {
            let arguments = [CELL_BYTES, 1].map(|word| self.values.int(word));
            self.append(Kind::Runtime(Import::Allocate), &arguments, &cell.words);
            // A global does not count as a reference. The end of the call frees it.
            self.append(Kind::Runtime(Import::Retain), &cell.words, &[]);
        }
        if self.functions.iter().skip(1).any(|function| !function.pure) {
            let words = inputs.iter().flat_map(|(.., input)| &input.words);
            words.zip(0..).for_each(|(&word, global)| self.append(Kind::SetGlobal(global), &[word], &[]));
        }
        let passed = |(source, ty, _)| if let Source::Embedder(id) = source { Some((id, ty)) } else { None };
        inputs.into_iter().filter_map(passed).collect()
    }

    pub(super) fn lasting_cell(&mut self, place: Place) -> Flow<Value> {
        self.input(Source::Cell(place), &Type::Buffer)
    }

    /// A value that the host passes on every call. The entry point takes it as parameters, and other
    /// functions read the copy that the entry point leaves in globals.
    fn input(&mut self, id: Source, ty: &Type) -> Flow<Value> {
        self.globals.reads += usize::from(matches!(id, Source::Embedder(_)));
        let count = self.globals.inputs.len();
        let position = self.globals.inputs.iter().position(|(known, ..)| *known == id).unwrap_or(count);
        if position == count {
            let parameter = match id {
                Source::Embedder(_) => self.entry_parameter(ty)?,
                Source::Cell(_) => Value::buffer(self.values.new_buffer(crate::ir::Origin::Unknown)),
            };
            self.globals.inputs.push((id, ty.clone(), parameter));
        }
        let input = self.globals.inputs[position].2.clone();
        if self.calls.is_in_entry_point() {
            return Ok(input);
        }
        let first: usize = self.globals.inputs[..position].iter().map(|(.., earlier)| earlier.words.len()).sum();
        let words: Words = (input.words.iter().zip(first as u32..))
            .map(|(&word, global)| match self.values.bits(word) {
                Some(_) => word,
                None => {
                    let primitive: Primitive = self.values.primitive(word);
                    self.produce(Kind::GetGlobal(global), &[], primitive)
                }
            })
            .collect();
        Ok(self.assemble(&input.ty, &words))
    }
}
