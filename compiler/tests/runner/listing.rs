//! Reduces the text of the IR to what a case is about.

/// Without the user's line numbers.
pub fn lines(text: &str) -> impl Iterator<Item = &str> {
    text.lines().map(|line| line.split_once("  ; line ").map_or(line, |(code, _)| code))
}

/// The operations that have one of these names, within the loops and branches that hold them.
pub fn sketch(text: &str, names: &[&str]) -> Vec<String> {
    // The constructs around the current line, of which the first `shown` are in the sketch.
    let (mut open, mut shown) = (Vec::<Option<String>>::new(), 0);
    let mut sketch: Vec<(String, usize)> = Vec::new();
    for line in lines(text).map(str::trim) {
        if line.starts_with('}') {
            open.pop();
            shown = shown.min(open.len());
            open.extend((line == "} else {").then(|| Some("else".to_owned())));
            continue;
        }
        let (name, summary) = summarise(line);
        // Blocks are only places to jump to, and the kernel itself needs no heading.
        let is_silent = name == "block" || (name == "function" && text.starts_with(line));
        open.push((!is_silent).then_some(summary));
        if names.contains(&name) {
            let hidden = open[..shown].iter().flatten().count();
            for (depth, summary) in open.iter().flatten().enumerate().skip(hidden) {
                let line = "  ".repeat(depth) + summary;
                match sketch.last_mut() {
                    Some((last, count)) if *last == line && depth + 1 == open.iter().flatten().count() => *count += 1,
                    _ => sketch.push((line, 1)),
                }
            }
            shown = open.len();
        }
        if !line.ends_with('{') {
            open.pop();
            shown = shown.min(open.len());
        }
    }
    sketch.into_iter().map(|(line, count)| if count > 1 { format!("{line} ({count} times)") } else { line }).collect()
}

/// The name of a line's operation, and that name with the details that do not depend on how values are numbered.
fn summarise(line: &str) -> (&str, String) {
    let (results, operation) = line.split_once(" = ").unwrap_or(("", line));
    let words: Vec<_> = operation.split([' ', '(', ',']).filter(|word| !word.is_empty()).collect();
    let mut summary = vec![words[0]];
    match words[0] {
        "function" | "call" => summary.push(words[1]),
        "load" | "store" | "retain" | "release" => summary.extend(words[1].split_once('.').map(|(name, _)| name)),
        "loop" => {
            summary.extend(words.windows(2).filter(|pair| pair[0] == "by").flatten());
            summary.extend(words.iter().find(|&&word| word == "cold"));
        }
        _ => {}
    }
    let vector = results.split_once(": ").map(|(_, ty)| ty).filter(|ty| ty.contains('x') && !line.ends_with('{'));
    summary.extend(vector);
    (words[0], summary.join(" "))
}
