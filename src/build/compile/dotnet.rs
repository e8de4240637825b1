//! Builds C# for .NET, which has much that Mono lacks. The compiler is called directly, since `dotnet build` is slow
//! and needs the network.

use std::path::{Path, PathBuf};

use super::language::Job;
use crate::build::build_dir::BuildDir;
use crate::build::start::Start;
use crate::build::tools::Tool;
use crate::build::{BuildError, runtimes};
use crate::files::{self, folder_of, name_text};
use crate::resolve::languages::has_extension;
use crate::resolve::scan::manifests;
use crate::resolve::tree::OWN_PREFIX;
use crate::resolve::tree::SourceTree;

const ASSEMBLY: &str = "solution.dll";
/// The namespaces that the SDK's `ImplicitUsings` gives a console program.
const IMPLICIT_NAMESPACES: [&str; 7] = [
    "System",
    "System.Collections.Generic",
    "System.IO",
    "System.Linq",
    "System.Net.Http",
    "System.Threading",
    "System.Threading.Tasks",
];

/// It returns `None` if the program is for Mono, or for the user's own command.
pub(super) fn build(dir: &mut BuildDir, tree: &SourceTree, job: &Job) -> Option<Result<Start, BuildError>> {
    if dir
        .policy
        .languages
        .of_file(job.main)
        .is_some_and(|name| dir.recipe.tool_settings.languages.contains_key(name))
    {
        return None;
    }
    let is_for_sdk =
        tree.paths().any(|path| has_extension(path, &["csproj"]) && tree.text(path).contains("Sdk="));
    match dir.tool("dotnet") {
        Ok(dotnet) => Some(compile(dir, tree, job, &dotnet, Sdk::find(folder_of(&dotnet.path))?)),
        Err(error) => is_for_sdk.then_some(Err(error)),
    }
}

fn compile(
    dir: &mut BuildDir,
    tree: &SourceTree,
    job: &Job,
    dotnet: &Tool,
    sdk: Sdk,
) -> Result<Start, BuildError> {
    let assembly = job.folder.join(ASSEMBLY);
    let (references, namespaces) =
        (format!("{OWN_PREFIX}-references"), format!("{OWN_PREFIX}-namespaces.cs"));
    let mut command = dotnet.command(&[]);
    command.push(&sdk.compiler);
    for flag in
        ["-nologo", "-nowarn:8019", "-optimize+", "-unsafe", "-langversion:latest", "-define:ONLINE_JUDGE"]
    {
        command.push(flag);
    }
    command.push(format!("-out:{}", assembly.display()));
    command.push(format!("@{references}"));
    job.sources.iter().for_each(|source| command.push(Path::new(".").join(source)));
    runtimes::confine_dotnet(&mut command);

    let arguments: String =
        sdk.libraries.iter().map(|library| format!("-r:\"{}\"\n", library.display())).collect();
    dir.write(references, (arguments + &namespaces).as_bytes())?;
    let usings =
        manifests::csharp_usings(tree, job.main).into_iter().chain(IMPLICIT_NAMESPACES.map(String::from));
    dir.write(
        namespaces,
        usings.map(|using| format!("global using {using};\n")).collect::<String>().as_bytes(),
    )?;
    let framework = serde_json::json!({"name": "Microsoft.NETCore.App", "version": sdk.version});
    let settings = serde_json::json!({"runtimeOptions": {"framework": framework}});
    dir.write(assembly.with_extension("runtimeconfig.json"), settings.to_string().as_bytes())?;
    dir.run(command).map(|()| Start::Assembly(assembly.into()))
}

/// The parts of an installed .NET SDK that a build needs.
struct Sdk {
    compiler: PathBuf,
    libraries: Vec<PathBuf>,
    /// The version of the runtime that the libraries describe.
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

/// Returns the subfolder with the highest version in its name.
fn newest_in(folder: &Path) -> Option<PathBuf> {
    let version = |path: &PathBuf| -> Vec<u32> {
        let name = files::name_of(path);
        name.split(|character: char| !character.is_ascii_digit())
            .filter_map(|part| part.parse().ok())
            .collect()
    };
    files::visible_entries(folder).ok()?.into_iter().max_by_key(version)
}
