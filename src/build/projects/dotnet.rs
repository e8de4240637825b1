//! C# for .NET, which has much that Mono lacks. The compiler is called by itself, since `dotnet build` is slow
//! and wants the network.

use std::path::{Path, PathBuf};

use super::{Project, ToolOutcome};
use crate::build::build_dir::{BuildDir, OWN_PREFIX};
use crate::build::evidence::declared;
use crate::build::languages::{Syntax, has_extension};
use crate::build::start::Start;
use crate::build::{BuildError, direct, runtimes};
use crate::files::{self, folder_of, name_text};

const ASSEMBLY: &str = "solution.dll";
/// What the SDK's `ImplicitUsings` gives a console program.
const IMPLICIT_NAMESPACES: [&str; 7] = [
    "System",
    "System.Collections.Generic",
    "System.IO",
    "System.Linq",
    "System.Net.Http",
    "System.Threading",
    "System.Threading.Tasks",
];

pub(super) fn build(build_dir: &mut BuildDir, project: &Project) -> Result<ToolOutcome, BuildError> {
    let sources = project.sources;
    if project.entry.language() != Some("csharp")
        || build_dir.recipe.tool_settings.languages.contains_key("csharp")
    {
        return Ok(ToolOutcome::NotItsKind);
    }
    let main = project.entry.file();
    let has_rivals = project.entry.candidates.iter().filter(|file| file.can_start).count() > 1;
    if project.entry.is_missing && sources.single.is_none() || has_rivals {
        return Ok(ToolOutcome::NotItsKind);
    }
    let is_for_sdk =
        sources.paths().any(|path| has_extension(path, &["csproj"]) && sources.text(path).contains("Sdk="));
    let dotnet = match build_dir.tool("dotnet") {
        Ok(dotnet) => dotnet,
        Err(error) if is_for_sdk => return Err(error),
        Err(_) => return Ok(ToolOutcome::NotItsKind),
    };
    let Some(sdk) = Sdk::find(folder_of(&dotnet.path)) else { return Ok(ToolOutcome::NotItsKind) };
    let mut command = dotnet.command(&[]);
    command.push(&sdk.compiler);
    for flag in
        ["-nologo", "-nowarn:8019", "-optimize+", "-unsafe", "-langversion:latest", "-define:ONLINE_JUDGE"]
    {
        command.push(flag);
    }
    command.push(format!("-out:{ASSEMBLY}"));
    let references = format!("{OWN_PREFIX}-references");
    let namespaces = format!("{OWN_PREFIX}-namespaces.cs");
    command.push(format!("@{references}"));
    for file in project.survey.files.iter().filter(|file| file.syntax == Syntax::CSharp) {
        let is_main = main.is_some_and(|main| main.path == file.path);
        if is_main || !(file.is_aside || file.can_start) {
            command.push(Path::new(".").join(file.path));
        }
    }
    runtimes::confine_dotnet(&mut command);
    build_dir.lay_out(sources)?;
    let mut arguments: String =
        sdk.libraries.iter().map(|library| format!("-r:\"{}\"\n", library.display())).collect();
    arguments += &namespaces;
    build_dir.write(references, arguments.as_bytes())?;
    let mut usings = declared::csharp_usings(sources);
    usings.extend(IMPLICIT_NAMESPACES.map(String::from));
    let directives: String = usings.iter().map(|using| format!("global using {using};\n")).collect();
    build_dir.write(namespaces, directives.as_bytes())?;
    let framework = serde_json::json!({"name": "Microsoft.NETCore.App", "version": sdk.version});
    let settings = serde_json::json!({"runtimeOptions": {"framework": framework}});
    build_dir
        .write(Path::new(ASSEMBLY).with_extension("runtimeconfig.json"), settings.to_string().as_bytes())?;
    match build_dir.run(command) {
        Ok(()) => Ok(ToolOutcome::Program(Start::Assembly(ASSEMBLY.into()))),
        Err(BuildError::Rejected(log)) => Err(direct::blame(log, sources)),
        Err(error) => Err(error),
    }
}

struct Sdk {
    compiler: PathBuf,
    libraries: Vec<PathBuf>,
    /// Of the runtime that the libraries describe.
    version: String,
}

impl Sdk {
    fn find(root: &Path) -> Option<Self> {
        let pack = newest_in(&root.join("packs/Microsoft.NETCore.App.Ref"))?;
        let mut libraries = files::visible_entries(&newest_in(&pack.join("ref"))?).ok()?;
        libraries.retain(|path| has_extension(path, &["dll"]));
        let major = name_text(pack.file_name()?).split('.').next()?.to_string();
        let compiler = newest_in(&root.join("sdk"))?.join("Roslyn/bincore/csc.dll");
        Some(Self { compiler, libraries, version: format!("{major}.0.0") })
    }
}

/// The subfolder with the highest version in its name.
fn newest_in(folder: &Path) -> Option<PathBuf> {
    let version = |path: &PathBuf| -> Vec<u32> {
        let name = files::name_of(path);
        name.split(|character: char| !character.is_ascii_digit())
            .filter_map(|part| part.parse().ok())
            .collect()
    };
    files::visible_entries(folder).ok()?.into_iter().max_by_key(version)
}
