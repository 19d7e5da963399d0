//! Runs each file of `tests/cases/TOPIC` as a test. `tests/README.md` describes those files.

mod answers;
mod given;
mod listing;
mod math;

use std::path::Path;
use std::process::ExitCode;
use std::{env, fs, thread};

use kernbox_compiler::STACK_BYTES;
use libtest_mimic::{Arguments, Failed, Trial};

const GIVEN: &str = "    # given ";
const QUESTION: &str = "    # >>> ";
const ANSWER: &str = "    # ";
const REFRESH: &str = "KERNBOX_REFRESH";

fn main() -> ExitCode {
    let root = Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/cases");
    let entries = |folder: &Path| fs::read_dir(folder).expect("a folder").map(|entry| entry.expect("an entry").path());
    let mut paths: Vec<_> = entries(&root).flat_map(|topic| entries(&topic)).filter(|path| path.is_file()).collect();
    paths.sort();
    let trials = paths.into_iter().map(|path| {
        let name = path.strip_prefix(&root).expect("it is within").with_extension("").display().to_string();
        trial(name, move || check(&path))
    });
    let trials = trials.chain([trial("generated-math".into(), math::check)]);
    libtest_mimic::run(&Arguments::from_args(), trials.collect()).exit_code()
}

fn trial(name: String, test: impl FnOnce() -> Result<(), Failed> + Send + 'static) -> Trial {
    Trial::test(name, move || {
        let job = thread::Builder::new().stack_size(STACK_BYTES).spawn(test)?;
        job.join().unwrap_or_else(|_| Err("the compiler panicked".into()))
    })
}

/// Compares the answers in a file with the compiler's, or replaces them.
fn check(path: &Path) -> Result<(), Failed> {
    let text = fs::read_to_string(path)?;
    let (mut refreshed, mut complaints) = (String::new(), Vec::new());
    let (mut function, mut outcome, mut is_unasked) = ("", None, true);
    let mut lines = text.lines().zip(1..).peekable();
    while let Some((line, number)) = lines.next() {
        let place = format!("{}:{number}", path.display());
        refreshed += &format!("{line}\n");
        if let Some((name, _)) = line.strip_prefix("def ").and_then(|rest| rest.split_once('(')) {
            (function, outcome) = (name, None);
        } else if let Some(given) = line.strip_prefix(GIVEN) {
            outcome = Some(given::compile(&text, function, given).map_err(|error| format!("{place}: {error}"))?);
            is_unasked = !lines.peek().is_some_and(|(next, _)| next.starts_with(QUESTION));
            if is_unasked {
                break;
            }
        } else if let Some(question) = line.strip_prefix(QUESTION) {
            let outcome = outcome.as_ref().ok_or_else(|| format!("{place}: no `# given` comes before this"))?;
            let answer = answers::answer(outcome, question).map_err(|error| format!("{place}: {error}"))?;
            let found: String = answer.iter().map(|line| format!("{ANSWER}{line}\n")).collect();
            let mut expected = String::new();
            while let Some((line, _)) = lines.next_if(|(line, _)| is_answer(line)) {
                expected += &format!("{line}\n");
            }
            if found != expected {
                complaints.push(format!("{place}: `{question}` of `{function}` should be\n{expected}but is\n{found}"));
            }
            refreshed += &found;
        }
    }
    if is_unasked {
        Err("a file needs a `# given`, and each of those a question on its next line".into())
    } else if complaints.is_empty() {
        Ok(())
    } else if env::var_os(REFRESH).is_some() {
        Ok(fs::write(path, refreshed)?)
    } else {
        Err(format!("{}\nTo accept these answers, run again with {REFRESH}=1.", complaints.join("\n")).into())
    }
}

fn is_answer(line: &str) -> bool {
    line.starts_with(ANSWER) && !line.starts_with(GIVEN) && !line.starts_with(QUESTION)
}
