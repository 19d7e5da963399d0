//! The engine as bytes in and bytes out. `Request` and `Reply` in `engine/js/engine.mjs` are the other side.
//!
//! A request is JSON. A reply is the length of its JSON in four bytes, that JSON, and then the start of any module.

use kernbox_compiler::outline;
use kernbox_compiler::types::Name;
use kernbox_compiler::{Compiled, Diagnostic, FloatErrors, Watch};

use crate::analysis::problem;
use crate::build::{Compiler, forwarder, without_our_frames};
use crate::datum::MOST_MEMBERS;
use crate::descriptions::{Classes, Opener};
use crate::listings::{self, Listing};
use crate::reading::{Reading, Wanted};
use crate::{Argument, Build, Environment, Exported, Json, Outcome, Text, items, object, refusal, with};

/// Makes the view `clif` or `asm`, or says why it cannot.
pub type NativeView<'a> = &'a dyn Fn(&str, &Compiled) -> anyhow::Result<Listing>;

pub fn answer(request: &[u8], environment: &Environment, watch: Watch, native: Option<NativeView>) -> Vec<u8> {
    let (reply, module) = match serde_json::from_slice(request) {
        Ok(request) => serve(&request, environment, watch, native),
        Err(error) => (failure(&malformed(&error.to_string()), "reading"), Vec::new()),
    };
    let json = reply.to_string();
    [&(json.len() as u32).to_le_bytes(), json.as_bytes(), &module].concat()
}

fn malformed(what: &str) -> Diagnostic {
    refusal(format!("the engine cannot read this request: {what}"), "pass plain numbers, arrays, text or containers")
}

fn failure(diagnostic: &Diagnostic, stage: &str) -> Json {
    object! { problem: with(problem("CompileError", diagnostic), &mut [("stage", stage.into())]) }
}

fn serve(request: &Json, environment: &Environment, watch: Watch, native: Option<NativeView>) -> (Json, Vec<u8>) {
    let release = |key: &str, usual: u32| request[key].as_u64().map_or(usual, |minor| minor as u32);
    let environment = &Environment {
        python_release: release("python", environment.python_release),
        numpy_release: release("numpy", environment.numpy_release),
        numpy_version: request["numpy_version"].as_str().unwrap_or(&environment.numpy_version).into(),
        ..environment.clone()
    };
    let mut compiler = Compiler::new(environment, watch);
    compiler.settings.keep_stages = request["analysis"] == true || request["detail"].is_string();
    compiler.settings.disabled_passes =
        items(&request["without"]).iter().filter_map(Json::as_str).map(Into::into).collect();
    for (kind, name) in FloatErrors::KINDS.into_iter().enumerate() {
        if compiler.float_errors.set(kind, request["errstate"][name].as_str().unwrap_or("ignore")).is_none() {
            return (failure(&malformed("`np.errstate` has no such mode"), "reading"), Vec::new());
        }
    }
    let (filename, source) = (request["filename"].as_str().unwrap_or("kernel.py"), request["source"].as_str());
    let text = outline::Text {
        first_line: request["first_line"].as_u64().map_or(1, |line| line.clamp(1, 1 << 23) as u32),
        memory: request["memory"].as_u64().unwrap_or(outline::Text::DEFAULT_MEMORY),
        ..outline::Text::new(filename, source.unwrap_or_default())
    };
    let mut reading = Reading::new(&text, &compiler, items(&request["computed"]));
    let read = reading.read().and_then(|mut text| {
        let given = reading.give(&mut text.outline, items(&request["given"]));
        Ok((text, given.ok_or_else(|| malformed("no global can be such a value"))?))
    });
    let with_module = |reply: Json, build: &Build, polls: bool| {
        let inputs = &mut |id: kernbox_compiler::InputId| reading.inputs.get(id.0 as usize).cloned();
        match build.module(environment, inputs, polls, true) {
            Ok(Exported { start, pieces, needs_special }) => {
                (with(reply, &mut [("pieces", pieces.into()), ("needs_special", needs_special.into())]), start)
            }
            Err(obstacles) => {
                let (message, line) = (&obstacles[0].message[..], obstacles[0].line);
                let problem = object! { title: "NotPortable", message: message, line: line, stage: "exporting" };
                (object! { problem: problem }, Vec::new())
            }
        }
    };
    if let Some(Wanted { position, key, build }) = &reading.wanted {
        return with_module(object! { wanted: object! { position: *position, key: &key[..] } }, build, true);
    }
    let (mut text, given) = match read {
        Ok(read) => read,
        Err(diagnostic) => return (failure(&without_our_frames(diagnostic), "reading"), Vec::new()),
    };
    if request["function"].is_null() && request["lambda"].is_null() {
        return (object! { functions: functions(&text) }, Vec::new());
    }
    let build = match build(&mut text, request, Classes(&reading.classes), &compiler) {
        Ok(build) => Build { given, ..build },
        Err(diagnostic) => return (failure(&without_our_frames(diagnostic), "compiling"), Vec::new()),
    };
    let mut reply = object! {
        analysis: (request["analysis"] == true).then(|| build.analysis()),
        has_no_twin_arrays: build.compiled.assumptions.has_no_twin_arrays,
        warnings: build.compiled.warnings.iter().map(|warning| problem("Warning", warning)).collect::<Json>(),
    };
    if let Some(name) = request["detail"].as_str() {
        match detail(&build, name, native) {
            Ok(detail) => reply["detail"] = detail,
            Err(error) => {
                return (failure(&refusal(format!("{error:#}"), "choose another view"), "showing"), Vec::new());
            }
        }
    }
    match request["module"].as_str() {
        Some(kind) => with_module(reply, &build, kind == "polling"),
        None => (reply, Vec::new()),
    }
}

fn functions(text: &Text) -> Json {
    let function = |(name, id): &(Name, _)| {
        let kernel = &text.module.kernels[id];
        let parameters = kernel.parameters.iter().map(|it| {
            object! { name: &*it.name, kind: format!("{:?}", it.kind), has_default: it.default.is_some() }
        });
        let kind = match kernel.source.kind {
            kernbox_compiler::FunctionKind::Plain => "function",
            kernbox_compiler::FunctionKind::Elementwise => "ufunc",
            kernbox_compiler::FunctionKind::Generalized { .. } => "gufunc",
        };
        object! {
            name: &**name, id: id.0, kind: kind, parameters: parameters.collect::<Json>(),
            documentation: kernel.documentation.as_deref(), layout: kernel.calling.layout.as_deref(),
            timeout: kernel.calling.timeout, memory: kernel.calling.memory,
        }
    };
    text.module.names.iter().map(function).collect()
}

fn build(text: &mut Text, request: &Json, classes: Classes, compiler: &Compiler) -> Outcome<Build> {
    let mut opener = Opener::default();
    let arguments = items(&request["arguments"]).iter().map(|given| {
        let unknown =
            || malformed(&format!("no argument can be a {}", given["type"]["name"].as_str().unwrap_or("such value")));
        let ty = opener.open(&classes.read(&given["type"]).ok_or_else(unknown)?, 0);
        if ty.any(&mut |part| part.members().len() > MOST_MEMBERS) {
            return Err(refusal(
                "an argument holds values of too many types",
                "pass only the parts that the kernel needs",
            ));
        }
        Ok(Argument { name: given["name"].as_str().map(Name::from), ty })
    });
    let arguments = arguments.collect::<Outcome<Vec<_>>>()?;
    if let Some(code) = request["lambda"].as_str() {
        let name = |at: usize| format!("argument{}", at + 1).into();
        let given = arguments.into_iter().enumerate().map(|(at, it)| (it.name.unwrap_or_else(|| name(at)), it.ty));
        return compiler.function(&mut text.outline, forwarder("<lambda>".into(), code, None), given.collect());
    }
    let wanted = request["function"].as_str().unwrap_or_default();
    let Some(&(_, function)) = text.module.names.iter().find(|(name, _)| **name == *wanted) else {
        let message = if wanted.is_empty() {
            "there is no function to call".into()
        } else {
            format!("there is no function `{wanted}`")
        };
        return Err(Diagnostic { code: "undefined-name", ..refusal(message, "write one with `def`") });
    };
    text.call(function, &arguments, compiler)
}

fn detail(build: &Build, name: &str, native: Option<NativeView>) -> anyhow::Result<Json> {
    Ok(match (name, native) {
        ("ir", _) => build.stages(),
        ("graph", _) => build.graph(),
        ("wat", _) => build.listing(listings::wat(&build.compiled)?),
        ("clif" | "asm", Some(native)) => build.listing(native(name, &build.compiled)?),
        _ => anyhow::bail!("this engine has no view `{name}`"),
    })
}
