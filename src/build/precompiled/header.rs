//! One precompiled header: how it is made, found in the cache, and passed to the compiler.

use crate::build::Builder;
use crate::build::build_dir::BuildDir;
use crate::build::tools::Tool;
use crate::exec::{Command, Role};
use crate::model::Recipe;
use crate::resolve::tree::SourceTree;
use crate::store::{CacheEntry, Dependencies, Key};

/// Raised whenever the same key could give another header, or the manifest changes its layout.
const KEY_VERSION: u32 = 2;
/// It only includes the real header. The compiler reads it if it cannot use the compiled one beside it.
const STUB: &str = "casejudge-precompiled.h";
const COMPILED: &str = "casejudge-precompiled.h.gch";

/// All that goes into a header. Nothing of any solution does.
pub(super) struct HeaderSpec<'a> {
    pub(super) name: &'static str,
    pub(super) compiler: &'a Tool,
    pub(super) flags: Vec<String>,
}

impl HeaderSpec<'_> {
    pub(super) fn key(&self, builder: &Builder) -> Key {
        let ingredients = (self.name, self.compiler.identity(), &self.flags, builder.sandbox.protections());
        Key::of("precompiled header", KEY_VERSION, &ingredients)
    }
}

pub(super) struct Header(CacheEntry<Dependencies>);

impl Header {
    pub(super) fn find(builder: &Builder, key: Key) -> Option<Self> {
        let cache = builder.cache().ok()?;
        cache.find(key, |stored: &CacheEntry<Dependencies>| stored.manifest.are_current(cache)).map(Self)
    }

    /// Compiles it in a build directory of its own. A failure is nobody's fault, and only costs time.
    pub(super) fn make(asker: &BuildDir, spec: &HeaderSpec, key: Key) -> Option<Self> {
        let draft = asker.cache().ok()?.begin(key).ok()?;
        let recipe = Recipe::default();
        let mut build_dir =
            BuildDir::new(asker.builder, &recipe, asker.policy, Role::Compiler, draft.folder());
        let mut sources = SourceTree::default();
        sources.files.insert(STUB.into(), format!("#include <{}>\n", spec.name).into());
        let mut arguments: Vec<&str> = spec.flags.iter().map(String::as_str).collect();
        arguments.extend(["-x", "c++-header", STUB, "-o", COMPILED]);
        let mut command = spec.compiler.command(&arguments);
        spec.compiler.tune(&mut command);

        build_dir.lay_out(&sources).ok()?;
        build_dir.run(command).ok()?;
        let dependencies = build_dir.store_dependencies()?;
        build_dir.tidy(&sources).ok()?;
        draft.publish(dependencies).ok().map(Self)
    }

    /// Lets `command` read it, and no more. The source's own `#include` then meets the header's guards.
    pub(super) fn offer_to(&self, command: &mut Command) {
        command.push("-include");
        command.push(self.0.folder.join(STUB));
        command.needs.readable.push(self.0.folder.clone());
    }

    pub(super) fn dependencies(&self) -> Dependencies {
        self.0.manifest
    }

    pub(super) fn is_named_in(&self, log: &str) -> bool {
        log.contains(STUB)
    }
}
