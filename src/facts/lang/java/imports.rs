//! Finds Java's classes by package, and tells what a module publishes.

use ustr::{Ustr, ustr};

use crate::facts::ir::FileId;
use crate::facts::link::{FunctionRef, Linker, Site, Target, Targets};

/// The JDK's best-known classes, which no other wildcard is taken to bring.
const FAMILIAR: &[(&str, &str)] = &[
    (
        "java.lang",
        "Boolean Character Class Double Exception Integer Long Math Process ProcessBuilder Runnable Runtime",
    ),
    ("java.lang", "String StringBuffer StringBuilder System Thread Throwable"),
    (
        "java.util",
        "ArrayList Arrays Collection Collections HashMap HashSet Iterator List Map Objects Optional Set",
    ),
    ("java.util.regex", "Matcher Pattern"),
    ("java.io", "File FileInputStream FileOutputStream InputStream OutputStream PrintWriter Reader Writer"),
];

/// A class, or a member of one, by its full name.
pub fn qualified(linker: &mut Linker, name: &str) -> Targets {
    let names: Vec<_> = name.split('.').collect();
    let class = names.iter().position(|name| name.starts_with(char::is_uppercase)).unwrap_or(names.len() - 1);
    let found = defined(linker, &names[..class].join("."), ustr(names[class]));
    if found.is_empty() {
        return linker.api(name);
    }
    names[class + 1..].iter().fold(found, |owners, member| linker.members_of(&owners, ustr(member)))
}

/// The project's class of that name. If the rules know it, as in a framework's own source, it is their API too.
fn defined(linker: &mut Linker, package: &str, class: Ustr) -> Targets {
    let mut found = linker.definitions_in(package, class);
    if !found.is_empty() {
        found.extend(
            Some(linker.api(&format!("{package}.{class}")))
                .filter(|names| names.len() > 1)
                .unwrap_or_default(),
        );
    }
    found
}

pub fn unqualified(linker: &mut Linker, from: FileId, name: Ustr) -> Targets {
    let wildcards = linker.wildcards(from).iter().map(Ustr::as_str);
    let mut packages = linker.namespace(from).into_iter().chain(wildcards.clone());
    if let Some(found) =
        packages.find_map(|package| Some(defined(linker, package, name)).filter(|it| !it.is_empty()))
    {
        return found;
    }
    let imported = wildcards.chain(["java.lang"]);
    let is_familiar = |package: &&str| {
        FAMILIAR
            .iter()
            .any(|(home, classes)| home == package && classes.split(' ').any(|class| name == class))
    };
    let familiar = imported.clone().find(is_familiar);
    let candidates = imported.filter(|package| familiar.is_none_or(|home| home == *package));
    let mut found: Targets =
        candidates.flat_map(|package| qualified(linker, &format!("{package}.{name}"))).collect();
    if found.iter().any(|target| target.site().is_some()) {
        found.retain(|target| target.site().is_some());
    }
    found
}

/// A member of a class around `class`, or one that `import static` brings.
pub fn from_outside(linker: &mut Linker, class: Site, name: Ustr) -> Targets {
    // A lambda is the one method of its interface.
    if linker.function_at(class).is_some() {
        return Targets::from_slice(&[Target::Def(class)]);
    }
    let around = match linker.usage(class).memberships().next() {
        Some((outer, _)) => Targets::from_slice(&[Target::Def(outer)]),
        None => linker.owners_around(class.function),
    };
    if !around.is_empty() {
        return linker.members_of(&around, name);
    }
    let classes =
        linker.wildcards(class.function.file).iter().filter(|wildcard| wildcard.contains(char::is_uppercase));
    classes.flat_map(|class| qualified(linker, &format!("{class}.{name}"))).collect()
}

const MANIFESTS: &[&str] = &["pom.xml", "build.gradle", "build.gradle.kts"];

/// What a build file has if it makes a program.
const PROGRAM_SIGNS: &[&str] = &[
    "<packaging>war",
    "<packaging>hpi",
    "spring-boot-maven-plugin",
    "spring-boot-starter-parent",
    "mainClass",
    "'application'",
    "\"application\"",
];

/// What it, or that of an enclosing project, has if the result goes to a repository.
const PUBLISHING_SIGNS: &[&str] = &[
    "<distributionManagement>",
    "<scm>",
    "<licenses>",
    "sonatype",
    "maven-publish",
    "maven.publish",
    "java-library",
];

/// A public method of a published module's public class, which the project itself never calls.
pub fn is_published(linker: &mut Linker, at: FunctionRef) -> bool {
    let function = linker.signature(at);
    let is_internal = |package: &str| package.split('.').any(|part| matches!(part, "internal" | "impl"));
    if function.is_private || function.owner.is_none() || linker.namespace(at.file).is_none_or(is_internal) {
        return false;
    }
    let nearest = linker.nearest(at.file, MANIFESTS);
    let outermost: Vec<_> = MANIFESTS.iter().filter_map(|name| linker.manifest_in("", name)).collect();
    let is_library = !linker.says_any(&nearest, PROGRAM_SIGNS)
        && linker.says_any(&[&nearest[..], &outermost].concat(), PUBLISHING_SIGNS);
    let definition = linker.definition_of(at);
    is_library && linker.uses(definition).calls.is_empty()
}
