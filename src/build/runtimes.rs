//! Tells runtimes that collect garbage about the memory limit.
//!
//! Left alone, they size their heaps by the machine, and pass the limit with garbage. So the JVM, Node and .NET
//! get a heap of the limit, and room beside it for the runtime itself.

use std::fs;
use std::io::Write;
use std::path::{Path, PathBuf};

use super::tools::Tool;
use crate::error::{IoContext, Result};
use crate::exec::{Argument, Command};
use crate::files;
use crate::resolve::overlay::NODE_PRELUDE_TOOL;
use crate::store::{self, Cache, Key};
use crate::units::Bytes;

const JVM_MEMORY: Bytes = Bytes::mib(64);
/// Buffers are outside Node's heap. It lets 64 MiB of dead ones pile up, and frees them while the program goes on.
const NODE_MEMORY: Bytes = Bytes::mib(128);
const DOTNET_MEMORY: Bytes = Bytes::mib(48);

/// Node loads this before every program.
const NODE_PRELUDE: &str = include_str!("node_prelude.cjs");

/// How a command reaches its runtime.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum RuntimeStart {
    /// The runtime is its first word.
    Direct,
    /// It is a script that may call the runtime.
    ThroughScript,
}

/// `cache` is opened only if the runtime needs a file from it.
pub(super) fn fit<'a>(
    tool: &Tool,
    reach: RuntimeStart,
    command: &mut Command,
    cache: impl FnOnce() -> Result<&'a Cache>,
) -> Result<()> {
    match tool.kind() {
        "java" => fit_jvm(reach, command),
        "node" | "nodejs" => fit_node(command, &node_prelude(cache()?)?),
        "mono" => {
            set_default(command, "MONO_GC_PARAMS", "soft-heap-limit={heap_goal_mib}m");
            set_default(command, "MONO_DISABLE_SHARED_AREA", "1");
        }
        "dotnet" => {
            confine_dotnet(command);
            // It reads the number as hexadecimal.
            set_default(command, "DOTNET_GCHeapHardLimit", "{memory_hex}");
            set_default(command, "DOTNET_GCgen0size", "400000");
            command.runtime_memory = DOTNET_MEMORY;
            command.out_of_memory = Some("Out of memory.".into());
        }
        _ => {}
    }
    Ok(())
}

/// Go's runtime is part of the program.
pub(super) fn fit_go(command: &mut Command) {
    set_default(command, "GOMEMLIMIT", "{heap_goal_mib}MiB");
}

/// Switches off what would need sockets, a huge file, or a library that may not be installed.
pub(super) fn confine_dotnet(command: &mut Command) {
    set_default(command, "DOTNET_EnableDiagnostics", "0");
    set_default(command, "DOTNET_EnableWriteXorExecute", "0");
    set_default(command, "DOTNET_SYSTEM_GLOBALIZATION_INVARIANT", "1");
    set_default(command, "DOTNET_gcConcurrent", "0");
}

/// The command's own flags come later, and so win.
fn fit_jvm(reach: RuntimeStart, command: &mut Command) {
    let has_flag = |fits: fn(&str) -> bool| command.argv.iter().any(|word| fits(&word.text()));
    let mut flags =
        vec!["-XX:+IgnoreUnrecognizedVMOptions", "-XX:-UsePerfData", "-Xlog:disable", "-Djava.io.tmpdir=."];
    if !has_flag(|word| word.starts_with("-Xmx") && !word.contains("{memory_mib}")) {
        flags.extend(["-Xmx{memory_mib}m", "-Xmn{nursery_mib}m"]);
    }
    if reach == RuntimeStart::ThroughScript {
        // Naming a collector would clash with the script's own choice. This only changes the default.
        flags.push("-XX:+NeverActAsServerClassMachine");
        set_default(command, "JDK_JAVA_OPTIONS", &flags.join(" "));
    } else {
        if !has_flag(|word| word.starts_with("-XX:+Use") && word.ends_with("GC")) {
            flags.push("-XX:+UseSerialGC");
        }
        command.argv.splice(1..1, flags.into_iter().map(|flag| Argument::WithLimits(flag.into())));
    }
    command.runtime_memory = JVM_MEMORY;
    command.out_of_memory = Some("java.lang.OutOfMemoryError: Java heap space".into());
}

fn fit_node(command: &mut Command, prelude: &Path) {
    let quoted = prelude.to_string_lossy().replace('\\', "\\\\").replace('"', "\\\"");
    set_default(
        command,
        "NODE_OPTIONS",
        &format!("--max-old-space-size={{heap_goal_mib}} --require \"{quoted}\""),
    );
    // Access to a file is lost when the file is replaced, which a build that starts at the same moment may do.
    command.needs.readable.push(files::folder_of(prelude).into());
    command.runtime_memory = NODE_MEMORY;
    command.out_of_memory = Some("JavaScript heap out of memory".into());
}

/// Writes the prelude into the cache if it is not there. Its name depends on its text, since several versions of
/// casejudge may be using the cache.
fn node_prelude(cache: &Cache) -> Result<PathBuf> {
    let folder = cache.tool_folder(NODE_PRELUDE_TOOL);
    let path = folder.join(format!("{}.cjs", Key::of("node prelude", 1, &NODE_PRELUDE)));
    if !fs::read(&path).is_ok_and(|bytes| bytes == NODE_PRELUDE.as_bytes()) {
        store::make_folder(&folder).cannot("create", &folder)?;
        files::replace(&path, |file| file.write_all(NODE_PRELUDE.as_bytes()))?;
    }
    Ok(path)
}

/// A later variable of the same name wins.
fn set_default(command: &mut Command, name: &str, value: &str) {
    command.variables.insert(0, (name.into(), Argument::WithLimits(value.into())));
}
