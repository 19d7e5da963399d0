//! A compiled kernel as a module that `kernbox/export/kernbox.mjs` can call without Python.
//!
//! It is the sandbox's own module, freed of relaxed SIMD, with custom sections added. `kernbox` is the manifest, in JSON;
//! `kernbox.constants` is the compiler's constant data; `kernbox.layers` has NumPy's ziggurats, if the module makes a
//! generator; and `kernbox.inputs` has the elements of the arrays among the text's constants.

mod fma;
mod polling;
mod routines;

use anyhow::{Context, Result};
use kernbox_compiler::outline::FORWARDER_LINE;
use kernbox_compiler::types::{Constant, ObjectType, Type};
use kernbox_compiler::{ErrorSite, InputId, Location, Memory, RoutineId};
use wasm_encoder::{CustomSection, Encode, Section};

use crate::descriptions::{Describer, GENERATORS, library_class};
use crate::{Build, Datum, Environment, Json, object, with};

/// The bytes of MT19937's own words.
const TWISTER_BYTES: usize = 624 * 4;

/// The module is `start` and then the bytes of these pieces.
pub struct Exported {
    pub start: Vec<u8>,
    pub pieces: Vec<usize>,
    /// Whether it must end with the [`special_section`], which few modules need and which the engine does not carry.
    pub needs_special: bool,
}

/// Of the module that `special/web` builds.
pub fn special_section(functions: &[u8]) -> Vec<u8> {
    let mut section = Vec::new();
    CustomSection { name: "kernbox.special".into(), data: functions.into() }.append_to(&mut section);
    section
}

/// Why the loader could not run a module.
#[derive(Clone, PartialEq, Eq)]
pub struct Obstacle {
    pub message: String,
    pub line: Option<u32>,
}

type Inputs<'a> = &'a mut dyn FnMut(InputId) -> Option<Datum>;

fn line_of(trace: &[Location]) -> Option<u32> {
    trace.iter().map(|place| place.line).rfind(|&line| line < FORWARDER_LINE)
}

/// The first object within some JSON that passes a test.
fn find<'a>(json: &'a Json, test: &dyn Fn(&Json) -> bool) -> Option<&'a Json> {
    match json {
        Json::Object(_) if test(json) => Some(json),
        Json::Object(members) => members.values().find_map(|member| find(member, test)),
        Json::Array(items) => items.iter().find_map(|item| find(item, test)),
        _ => None,
    }
}

/// A constant is never a generator, since that could not be drawn from.
fn is_global_stream(ty: &Type) -> bool {
    library_class(ty).is_some_and(|class| GENERATORS.contains(&class))
}

/// The type as which the kernel takes a value. It decides how containers and instances are laid out.
fn as_taken(given: &Type, objects: &mut std::slice::Iter<Type>) -> Type {
    match given {
        _ if given.is_container() || given.instance_class().is_some() => objects.next().unwrap_or(given).clone(),
        Type::Tuple(items) => Type::Tuple(items.iter().map(|item| as_taken(item, objects)).collect()),
        Type::Object(object) => {
            let fields = object.fields.iter().map(|(name, ty)| (name.clone(), as_taken(ty, objects))).collect();
            Type::Object(ObjectType { class: object.class.clone(), fields }.into())
        }
        _ => given.clone(),
    }
}

impl Build {
    pub fn obstacles(&self) -> Vec<Obstacle> {
        let (compiled, name) = (&self.compiled, &self.name);
        let describer = Describer { records: &compiled.records, shows_ids: false };
        let mut found = routines::obstacles(compiled, name);
        let given = self.parameters.iter().map(|(_, ty)| ty).chain(compiled.inputs.iter().map(|(_, ty)| ty));
        // A deque would lose its limit, and the class of a tuple of unknown length is the library's own.
        let cannot_pass = |ty: &Json| {
            let is_for_results = ty["class"] == kernbox_compiler::library::VARIABLE_TUPLE || !ty["head_at"].is_null();
            ty["kind"] == "opaque" || ty["kind"] == "bytearray" || is_for_results
        };
        let mut refuse = |ty: &Type, test: &dyn Fn(&Json) -> bool, [does, verb]: [&str; 2]| {
            if let Some(part) = find(&describer.describe(ty), test) {
                let message =
                    format!("{name} {does} a {}, which the loader cannot {verb}", part["name"].as_str().unwrap_or(""));
                found.push(Obstacle { message, line: None });
            }
        };
        given.chain(&compiled.objects).for_each(|ty| refuse(ty, &cannot_pass, ["is given", "pass"]));
        refuse(&compiled.result, &|ty| ty["kind"] == "opaque", ["returns", "read"]);
        let mut distinct = Vec::new();
        found.into_iter().for_each(|obstacle| distinct.extend((!distinct.contains(&obstacle)).then_some(obstacle)));
        distinct
    }

    /// `inputs` gives the value of each constant that the kernel is passed, if the loader can have it.
    pub fn export(&self, environment: &Environment, inputs: Inputs) -> Result<Exported, Vec<Obstacle>> {
        self.module(environment, inputs, false, false)
    }

    /// One that `polls` can be given a time limit, and says on which line it meets any limit.
    pub(crate) fn module(
        &self,
        environment: &Environment,
        inputs: Inputs,
        polls: bool,
        shows_ids: bool,
    ) -> Result<Exported, Vec<Obstacle>> {
        let obstacles = self.obstacles();
        if !obstacles.is_empty() {
            return Err(obstacles);
        }
        let describer = Describer { records: &self.compiled.records, shows_ids };
        (self.assemble(environment, inputs, polls, describer))
            .map_err(|error| vec![Obstacle { message: format!("{error:#}"), line: None }])
    }

    fn assemble(
        &self,
        environment: &Environment,
        inputs: Inputs,
        polls: bool,
        describer: Describer,
    ) -> Result<Exported> {
        let compiled = &self.compiled;
        let polling = polls.then(|| polling::with_polls(compiled, self.line)).transpose()?;
        let (mut start, fused) = fma::without_relaxed_simd(polling.as_ref().unwrap_or(&compiled.wasm), environment)?;

        let mut objects = compiled.objects.iter();
        let mut passed = |given: &Type| {
            let (described, taken) = (describer.describe(given), describer.describe(&as_taken(given, &mut objects)));
            if described == taken {
                object! { type: described }
            } else {
                object! { type: described, layout: taken }
            }
        };
        let parameters: Json =
            self.parameters.iter().map(|(name, ty)| with(passed(ty), &mut [("name", (**name).into())])).collect();

        let bytes_of = |words: &[u64]| words.iter().flat_map(|word| word.to_le_bytes()).collect::<Vec<_>>();
        let has_streams = compiled.inputs.iter().any(|(_, ty)| is_global_stream(ty));
        let state = if has_streams { bytes_of(&environment.twister_state) } else { Vec::new() };
        let (mut pieces, mut stored_bytes, mut described_inputs) = (Vec::new(), state.len() as u64, Vec::new());
        for (id, ty) in &compiled.inputs {
            described_inputs.push(match ty {
                _ if self.given.contains(&id.0) => with(passed(ty), &mut [("given", (id.0 - self.given.start).into())]),
                // The loader draws the state's own words anew for each call.
                Type::Object(stream) if is_global_stream(ty) => object! {
                    type: describer.describe(&stream.fields[0].1),
                    value: object! { start: 0, end: state.len(), shape: vec![state.len() / 8], order: "C" },
                    entropy: TWISTER_BYTES,
                },
                _ => {
                    let place = &mut |piece, bytes| {
                        pieces.push(piece);
                        let start = stored_bytes;
                        stored_bytes = start.saturating_add(bytes);
                        [start, stored_bytes]
                    };
                    let value = inputs(*id).and_then(|datum| datum.stored(ty, place));
                    let unknown = || format!("{} uses a constant {ty}, which a module cannot hold", self.name);
                    with(passed(ty), &mut [("value", value.with_context(unknown)?)])
                }
            });
        }

        let slots = compiled.memories.iter().map(|memory| match memory {
            Memory::Parameter(word) => Json::from(*word),
            Memory::Constants => "constants".into(),
            Memory::Dynamic | Memory::Records | Memory::Follower(_) => Json::Null,
        });
        let called = routines::called(compiled)?;
        let mut manifest = object! {
            name: &*self.name,
            python: environment.python_release,
            parameters: parameters,
            inputs: described_inputs,
            result: describer.describe(&compiled.result),
            slots: slots.collect::<Json>(),
            errors: compiled.errors.iter().map(|site| of_error(site, describer)).collect::<Json>(),
            fused: fused.iter().map(|&(offset, lanes)| vec![offset, lanes.into()]).collect::<Json>(),
            routines: Json::Object(called.iter().map(|(number, it)| (number.to_string(), routines::described(it))).collect()),
            obstacles: Json::Array(Vec::new()),
            timeout: self.limits.0.filter(|_| polls),
            memory: self.limits.1.filter(|_| polls),
        };
        let is_first_format = !polls && !has_streams && called.is_empty() && fits_first_format(&manifest);
        manifest["format"] = if is_first_format { 1 } else { 2 + u32::from(!called.is_empty()) }.into();

        let mut add =
            |name: &str, data: &[u8]| CustomSection { name: name.into(), data: data.into() }.append_to(&mut start);
        add("kernbox", manifest.to_string().as_bytes());
        add("kernbox.constants", &compiled.constants);
        let calls = |id| called.iter().any(|(_, routine)| routine.id == id);
        if calls(RoutineId::Layers) {
            add("kernbox.layers", &bytes_of(&environment.layers));
        }
        let mut name = Vec::new();
        "kernbox.inputs".encode(&mut name);
        let size =
            u32::try_from(stored_bytes.saturating_add(name.len() as u64)).context("its constants are too large")?;
        start.push(0);
        size.encode(&mut start);
        start.extend(name.into_iter().chain(state));
        Ok(Exported { start, pieces, needs_special: calls(RoutineId::Special) })
    }
}

/// A module has the earliest format that can describe it, so that a loader refuses only what it would misread.
fn fits_first_format(manifest: &Json) -> bool {
    let is_among = |ty: &Json, kinds: &[&str]| ty["kind"].as_str().is_some_and(|kind| kinds.contains(&kind));
    let is_later =
        |ty: &Json| is_among(ty, &["union", "dict", "set", "object", "known", "bytearray"]) || !ty["head_at"].is_null();
    find(manifest, &is_later).is_none()
        && find(&manifest["parameters"], &|ty| is_among(ty, &["list"])).is_none()
        && crate::items(&manifest["inputs"]).iter().all(|input| is_among(&input["type"], &["array", "str"]))
}

fn class_name(class: &Constant) -> String {
    let name = match class {
        Constant::Class(class) => class.name.to_string(),
        other => other.to_string(),
    };
    name.rsplit('.').next().unwrap_or_default().into()
}

fn of_error(site: &ErrorSite, describer: Describer) -> Json {
    object! {
        class: class_name(&site.class),
        template: site.template.as_deref(),
        details: site.details.iter().map(|ty| describer.describe(ty)).collect::<Json>(),
        line: line_of(&site.trace),
        origin: describer.shows_ids.then(|| origin_of(site)),
    }
}

/// What Python needs for the exception's class and traceback. Only a caller that has the text is told it.
fn origin_of(site: &ErrorSite) -> Json {
    let ancestors = if let Constant::Class(class) = &site.class { &class.ancestors[..] } else { &[] };
    let lineage = std::iter::once(&site.class).chain(ancestors).filter_map(|class| match class {
        Constant::Library(name) => Some(&**name),
        _ => None,
    });
    let frames = site.trace.iter().filter(|place| place.line < FORWARDER_LINE).map(|place| {
        object! { function: &*place.function, line: place.line, column: place.column, width: place.width }
    });
    object! { lineage: lineage.collect::<Json>(), frames: frames.collect::<Json>() }
}
