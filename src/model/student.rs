//! Who handed a solution in.

use std::collections::BTreeSet;
use std::fmt;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::is_default;

/// Where a class's work was taken from.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "kebab-case")]
pub(crate) enum CourseSystem {
    Canvas,
    Moodle,
    Blackboard,
    Gradescope,
    /// A folder of cloned repositories.
    Git,
}

/// What a course system's download says of the author of a solution.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
pub(crate) struct Student {
    pub(crate) system: CourseSystem,
    /// Canvas's user id, Moodle's participant number, Gradescope's student id or e-mail address, or a login.
    pub(crate) id: String,
    /// Set where a Canvas file name can be read in two ways: the user id in the other reading.
    #[serde(default, skip_serializing_if = "String::is_empty")]
    pub(crate) other_id: String,
    /// As the download spells it.
    #[serde(default, skip_serializing_if = "String::is_empty")]
    pub(crate) name: String,
    /// Only Canvas marks late work.
    #[serde(default, skip_serializing_if = "is_default")]
    pub(crate) late: bool,
    /// The time of the attempt, or a number that grows with it. Of one student's, the later sorts last.
    #[serde(default, skip_serializing_if = "String::is_empty")]
    pub(crate) attempt: String,
    /// For Gradescope, each person who handed it in.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub(crate) members: Vec<Member>,
}

/// One of the authors of a solution. What is not known is empty.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
pub(crate) struct Member {
    pub(crate) name: String,
    pub(crate) id: String,
    pub(crate) email: String,
}

impl Student {
    pub(crate) fn new(system: CourseSystem, id: &str, name: &str) -> Self {
        Self {
            system,
            id: id.into(),
            other_id: String::new(),
            name: name.into(),
            late: false,
            attempt: String::new(),
            members: Vec::new(),
        }
    }

    /// What is the same for this student in every download, and for no other. `solution` is the solution's name.
    pub(crate) fn identity(&self, solution: &str) -> String {
        match self.system {
            CourseSystem::Canvas | CourseSystem::Moodle => self.id.clone(),
            // Where a login starts in such a name may be a guess.
            CourseSystem::Blackboard | CourseSystem::Git => solution.into(),
            // Students type their own ids, and may share one.
            CourseSystem::Gradescope => {
                let line = |own: &Member| {
                    format!("{} {}\n", own.name, if own.email.is_empty() { &own.id } else { &own.email })
                };
                self.members.iter().map(line).collect()
            }
        }
    }

    /// What stands before the login in the solution's name, where that is named by an assignment and a login.
    pub(crate) fn prefix_in<'a>(&self, solution: &'a str) -> Option<&'a str> {
        let is_named_so = matches!(self.system, CourseSystem::Blackboard | CourseSystem::Git);
        solution.strip_suffix(&self.id).filter(|prefix| is_named_so && !prefix.is_empty())
    }

    /// A few late students' names share more than the class's do, so the shortest of `prefixes` that fits is right.
    pub(crate) fn refit_login(&mut self, solution: &str, prefixes: &BTreeSet<String>) {
        let logins = prefixes.iter().filter_map(|prefix| solution.strip_prefix(prefix));
        if let Some(login) = logins.max_by_key(|login| login.len())
            && (self.id == solution || login.len() > self.id.len())
            && matches!(self.system, CourseSystem::Blackboard | CourseSystem::Git)
        {
            self.id = login.into();
        }
    }
}

impl fmt::Display for CourseSystem {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        formatter.write_str(match self {
            Self::Canvas => "Canvas",
            Self::Moodle => "Moodle",
            Self::Blackboard => "Blackboard",
            Self::Gradescope => "Gradescope",
            Self::Git => "Git",
        })
    }
}
