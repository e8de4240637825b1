//! Builds a program with its language's own command, as a single file always is.

mod flags;
mod headers;
mod lacks;
mod units;

use std::path::{Path, PathBuf};

pub(super) use lacks::blame;

use super::build_dir::BuildDir;
use super::evidence::{EntryPoint, Survey, declared, java, names, python};
use super::languages::Syntax;
use super::placeholders::Values;
use super::sources::{Sources, parent};
use super::start::{ByLanguage, Start};
use super::{BuildError, precompiled, tool_cache};
use crate::exec::{Argument, Command};
use crate::files::name_text;
use crate::model::{CommandTemplate, Language, Recipe};

/// What to build, and in which ways to try it.
struct Plan {
    name: String,
    language: Language,
    /// Absent if several files could be it, and the compiler has to tell.
    main: Option<PathBuf>,
    /// The files to compile, likeliest first.
    unit_sets: Vec<Vec<PathBuf>>,
    /// What to say if there is no `main` and the build fails.
    doubt: Option<BuildError>,
}

/// One way to call the compiler.
#[derive(Clone, PartialEq)]
struct Attempt {
    template: CommandTemplate,
    units: Vec<PathBuf>,
    /// Whether `.c` files beside C++ are compiled as C.
    keeps_c_apart: bool,
}

/// `sources` gains the files that the compiler asks for.
pub(super) fn build(build_dir: &mut BuildDir, sources: &mut Sources) -> Result<Start, BuildError> {
    loop {
        let plan = Plan::make(build_dir, sources)?;
        // A missing interpreter is reported before a build is spent on it.
        if let Some(tool) = plan.language.run.tool() {
            build_dir.tool(tool)?;
        }
        let attempts = plan.attempts(sources);
        let Some((first, others)) = attempts.split_first() else {
            build_dir.lay_out(sources)?;
            return plan.start(build_dir, sources, &plan.unit_sets[0]);
        };
        let log = match plan.try_first(build_dir, sources, first) {
            Ok(()) => return plan.start(build_dir, sources, &first.units),
            Err(BuildError::Rejected(log)) => log,
            Err(error) => return Err(error),
        };
        if sources.is_built_for_messages {
            return Err(BuildError::Rejected(log));
        }
        if !build_dir.was_stopped && headers::supply_missing(build_dir, sources, &plan, first)? {
            continue;
        }
        for attempt in others {
            if build_dir.was_stopped {
                break;
            }
            match plan.try_one(build_dir, sources, attempt) {
                Ok(()) => return plan.start(build_dir, sources, &attempt.units),
                Err(BuildError::Rejected(_)) => {}
                Err(error) => return Err(error),
            }
        }
        // A package's submissions are meant for these very compilers.
        let lack = if build_dir.recipe.is_jury_program { None } else { lacks::windows_only(&log) };
        return Err(plan.doubt.or(lack).unwrap_or_else(|| blame(log, sources)));
    }
}

/// The name of the language that a program is in, if its files leave no doubt.
pub(super) fn language_name<'a>(
    recipe: &'a Recipe,
    survey: &Survey<'a>,
    entry: &EntryPoint<'a>,
) -> Option<&'a str> {
    let name = recipe.language.as_deref().or(entry.language())?;
    let has_cpp = survey.files.iter().any(|file| file.language == "cpp" && !file.is_aside && !file.can_start);
    Some(if name == "c" && has_cpp && recipe.language.is_none() { "cpp" } else { name })
}

fn without_source(sources: &Sources) -> BuildError {
    match &sources.withheld_link {
        Some(link) => {
            BuildError::Rejected(format!("{} is a link to cases or another program", name_text(link)))
        }
        None => BuildError::Unsupported("the folder holds no source file in a known language".into()),
    }
}

impl Plan {
    fn make(build_dir: &mut BuildDir, sources: &Sources) -> Result<Self, BuildError> {
        let recipe = build_dir.recipe;
        let survey = Survey::of(sources, build_dir.policy.languages);
        let entry = survey.entry(recipe.entry.as_deref());
        let doubt = || {
            let wanted = if entry.is_missing { recipe.entry.as_deref() } else { None };
            BuildError::unclear(wanted, entry.candidate_names())
        };
        if sources.single.is_none() && recipe.entry.is_none() && recipe.language.is_none() {
            lacks::check_language(sources, &entry, build_dir.policy.languages)?;
        }
        let name = match language_name(recipe, &survey, &entry) {
            Some(name) => name,
            None if entry.candidates.is_empty() => return Err(without_source(sources)),
            None => return Err(doubt()),
        };
        let (name, language) = choose_language(build_dir, name)?;
        let main = match &sources.single {
            Some(grader) if sources.has_grader => Some(grader.clone()),
            Some(single) => Some(units::main_beside(single, &survey, &entry)),
            None => entry.file().map(|file| file.path.to_path_buf()),
        };
        let is_lost = main.is_none()
            && (language.mentions("main") || (entry.is_missing && !language.mentions("class")));
        if is_lost {
            return Err(doubt());
        }
        let has_rivals = main.is_none()
            && entry.candidates.iter().any(|file| file.can_start && file.syntax != Syntax::Unknown);
        Ok(Self {
            unit_sets: units::sets(sources, &survey, &name, &language, main.as_deref()),
            doubt: (has_rivals && entry.candidates.len() > 1).then(doubt),
            name,
            language,
            main,
        })
    }

    fn attempts(&self, sources: &Sources) -> Vec<Attempt> {
        let Some(template) = &self.language.build else { return Vec::new() };
        let attempt = |template: &CommandTemplate, units: &Vec<PathBuf>| {
            let units = if template.mentions("sources") { units } else { &self.unit_sets[0] };
            Attempt { template: template.clone(), units: units.clone(), keeps_c_apart: false }
        };
        let likeliest = &self.unit_sets[0];
        let mut attempts: Vec<Attempt> =
            self.unit_sets.iter().map(|units| attempt(template, units)).collect();
        if self.name == "cpp" && likeliest.iter().any(|unit| units::is_c(unit)) {
            attempts.push(Attempt { keeps_c_apart: true, ..attempt(template, likeliest) });
        }
        if Syntax::of_language(&self.name) == Syntax::C
            && let Some(units) = units::with_assembly(sources, likeliest)
        {
            attempts.push(attempt(template, &units));
        }
        let more_flags = flags::for_second_try(Syntax::of_language(&self.name), sources);
        if !more_flags.is_empty() {
            let mut fuller = template.clone();
            fuller.words.extend(more_flags);
            attempts.push(attempt(&fuller, likeliest));
        }
        let mut templates: Vec<CommandTemplate> =
            self.language.dialects.iter().map(|flag| template.with_flag(flag)).collect();
        // A source may use the name for something else, or ask with it for a library that only some judge has.
        if !templates.is_empty() && sources.paths().any(|path| sources.text(path).contains("ONLINE_JUDGE")) {
            let mut undefined = if self.name == "cpp" { templates[0].clone() } else { template.clone() };
            undefined.words.retain(|word| !word.contains("ONLINE_JUDGE"));
            templates.push(undefined);
        }
        attempts.extend(templates.iter().map(|template| attempt(template, likeliest)));
        attempts.dedup();
        attempts
    }

    /// Nearly every program builds at the first try, so only that one is worth a precompiled header.
    fn try_first(
        &self,
        build_dir: &mut BuildDir,
        sources: &Sources,
        attempt: &Attempt,
    ) -> Result<(), BuildError> {
        if let [unit] = &attempt.units[..]
            && let Some(name) = attempt.template.tool()
            && attempt.template.environment.is_empty()
            && Syntax::of(unit) == Syntax::C
        {
            let compiler = build_dir.tool(name)?;
            let tool_cache = build_dir.cache()?.tool_folder(&self.name);
            let command = self.command(build_dir, sources, attempt, &tool_cache)?;
            if precompiled::try_build(build_dir, sources, unit, &compiler, command)? {
                return Ok(());
            }
        }
        self.try_one(build_dir, sources, attempt)
    }

    fn try_one(
        &self,
        build_dir: &mut BuildDir,
        sources: &Sources,
        attempt: &Attempt,
    ) -> Result<(), BuildError> {
        let shared_cache = build_dir.cache()?.tool_folder(&self.name);
        tool_cache::with(build_dir, &shared_cache, |build_dir, tool_cache| {
            build_dir.lay_out(sources)?;
            let command = self.command(build_dir, sources, attempt, tool_cache)?;
            build_dir.run(command)
        })
    }

    fn command(
        &self,
        build_dir: &mut BuildDir,
        sources: &Sources,
        attempt: &Attempt,
        tool_cache: &Path,
    ) -> Result<Command, BuildError> {
        let here = Path::new(".");
        let main = self.main.as_deref().unwrap_or(Path::new(""));
        let values = Values {
            source_folder: here,
            folder: here,
            sources: &attempt.units,
            main,
            class: "",
            cache: tool_cache,
        };
        let mut command = attempt.template.expand(&values);
        command.needs.readable.extend(self.language.allow_read.iter().cloned());
        if self.language.mentions("cache") {
            command.needs.writable.push(tool_cache.into());
        }
        // A compiler may be a script that needs the runtime, or a shell that calls the real one.
        let others = self
            .language
            .run
            .tool()
            .into_iter()
            .chain(attempt.template.words[1..].iter().map(String::as_str));
        let others = others.collect::<Vec<_>>().join(" ");
        if let Some(name) = attempt.template.tool() {
            let tool = build_dir.tool(name)?;
            command.argv[0] = Argument::Fixed(tool.path.clone().into());
            tool.offer_to(&mut command);
            flags::add(build_dir, &tool, sources, main, attempt.keeps_c_apart, &mut command);
        }
        build_dir.offer_tools(&others, &mut command);
        Ok(command)
    }

    fn start(
        &self,
        build_dir: &mut BuildDir,
        sources: &Sources,
        units: &[PathBuf],
    ) -> Result<Start, BuildError> {
        let main = self.main.clone().unwrap_or_default();
        if let Some(interpreter) = self.language.run.tool() {
            lacks::check_packages(build_dir, sources, &main, interpreter)?;
        }
        let mut start = ByLanguage {
            language: self.name.clone(),
            units: units.iter().map(|unit| unit.into()).collect(),
            main: main.clone().into(),
            has_driver: sources.has_driver,
            ..ByLanguage::default()
        };
        if self.language.mentions("class") {
            let products = build_dir.products(sources);
            let classes = java::classes_with_main(&build_dir.folder, products.iter().map(PathBuf::as_path));
            start.class =
                java::main_class(&classes, build_dir.recipe.entry.as_deref(), self.main.as_deref())?;
            start.search_path = flags::class_path(sources).into_iter().map(Into::into).collect();
        }
        match Syntax::of(&main) {
            Syntax::Python => place_in_package(&mut start, sources, &main),
            Syntax::JavaScript => start.arguments = declared_arguments(sources, &main),
            _ => {}
        }
        Ok(Start::Language(start))
    }
}

/// None if they name a file: that is the author's sample, in the place of our input.
fn declared_arguments(sources: &Sources, main: &Path) -> Vec<String> {
    let declared = declared::starts(sources).into_iter().find(|start| names(&start.name, main));
    let arguments = declared.map(|start| start.arguments).unwrap_or_default();
    let may_be_a_file = |word: &String| word.contains(['.', '/']) || sources.has(parent(main).join(word));
    if arguments.iter().any(may_be_a_file) { Vec::new() } else { arguments }
}

/// Tells Python where the program's packages lie, and how `main` is started among them.
fn place_in_package(start: &mut ByLanguage, sources: &Sources, main: &Path) {
    let text = sources.text(main);
    let root = python::import_root(sources, main);
    let command = declared::python_command(sources).filter(|command| {
        let is_its_file = names(&command.module, main) || names(&command.module, parent(main));
        is_its_file
            && !sources.has_driver
            && (!python::does_something(&text) || main.ends_with("__init__.py"))
    });
    if let Some(command) = command {
        start.module = Some(command.module);
        start.function = Some(command.function);
    } else if python::relative_depth(&text) > 0
        && let Ok(path) = main.strip_prefix(&root)
    {
        start.module = Some(name_text(path.with_extension("")).replace('/', "."));
    }
    let mut roots = vec![root, PathBuf::new()];
    roots.extend(sources.folders.get(Path::new("src")).cloned());
    roots.dedup();
    start.search_path = roots.into_iter().map(Into::into).collect();
}

fn choose_language(build_dir: &mut BuildDir, name: &str) -> Result<(String, Language), BuildError> {
    let languages = build_dir.policy.languages;
    let unknown = || BuildError::Unsupported(format!("the language `{name}` is not known"));
    let language = languages.named(name).ok_or_else(unknown)?;
    if name == "python3"
        && build_dir.recipe.prefers_pypy
        && build_dir.tool("pypy3").is_ok()
        && let Some(pypy) = languages.named("pypy3")
    {
        return Ok(("pypy3".into(), Language { extensions: language.extensions.clone(), ..pypy.clone() }));
    }
    Ok((name.into(), language.clone()))
}
