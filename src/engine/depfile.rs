//! Reads the Makefile-style lists of prerequisites that compilers write.

/// Every prerequisite of every rule, or nothing if the text is no such list.
pub fn prerequisites(text: &str) -> Option<Vec<String>> {
    let joined = text.replace("\\\r\n", " ").replace("\\\n", " ");
    let mut found = Vec::new();
    for line in joined.lines().map(str::trim).filter(|line| !line.is_empty() && !line.starts_with('#')) {
        let colon = line.find(": ").or(line.find(":\t")).or(line.rfind(':'))?;
        found.extend(words(&line[colon + 1..]));
    }
    Some(found)
}

/// Splits at spaces, undoing the escapes that GCC and Clang write.
fn words(text: &str) -> impl Iterator<Item = String> {
    let mut words = vec![String::new()];
    let mut chars = text.chars().peekable();
    while let Some(c) = chars.next() {
        let escaped = chars.next_if(|next| matches!((c, next), ('\\', ' ' | '\t' | '#' | ':') | ('$', '$')));
        match escaped {
            None if c == ' ' || c == '\t' => words.push(String::new()),
            _ => words.last_mut().expect("there is always one").push(escaped.unwrap_or(c)),
        }
    }
    words.into_iter().filter(|word| !word.is_empty())
}

#[cfg(test)]
mod tests {
    use super::prerequisites;

    #[test]
    fn escapes_continuations_and_phony_rules_are_understood() {
        let text = "a.o: a.c my\\ dir/b.h \\\r\n c\\#.h d$$.h\n\nmy\\ dir/b.h:\n# a comment\nb.o:e.h";
        assert_eq!(prerequisites(text).unwrap(), ["a.c", "my dir/b.h", "c#.h", "d$.h", "e.h"]);
    }

    #[test]
    fn a_list_without_a_rule_is_refused() {
        assert_eq!(prerequisites("a.h b.h\n"), None);
    }
}
