//! The student who made a submission, as a course system's download identifies them.

use std::collections::BTreeSet;
use std::fmt;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::is_default;

/// The course system that a class's submissions were downloaded from.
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

/// The author of a solution, according to a course system's download.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
pub(crate) struct Student {
    pub(crate) system: CourseSystem,
    /// Canvas's user id, Moodle's participant number, Gradescope's student id or e-mail address, or a login.
    pub(crate) id: String,
    /// If a Canvas file name can be parsed in two ways, the user id from the other parse.
    #[serde(default, skip_serializing_if = "String::is_empty")]
    pub(crate) other_id: String,
    /// The student's name, as the download spells it.
    #[serde(default, skip_serializing_if = "String::is_empty")]
    pub(crate) name: String,
    /// Whether the submission was late. Only Canvas records this.
    #[serde(default, skip_serializing_if = "is_default")]
    pub(crate) late: bool,
    /// The time of the attempt, or a number that increases with time. A student's later attempt sorts after
    /// an earlier one.
    #[serde(default, skip_serializing_if = "String::is_empty")]
    pub(crate) attempt: String,
    /// For Gradescope, each person who is an author of the submission.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub(crate) members: Vec<Member>,
}

/// One author of a Gradescope submission. A field that is not known is empty.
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

    /// Returns a key that is the same for this student in every download and differs for every other student.
    /// `solution` is the solution's name.
    pub(crate) fn identity(&self, solution: &str) -> String {
        match self.system {
            CourseSystem::Canvas | CourseSystem::Moodle => self.id.clone(),
            // The login is only guessed from such a name, so the whole name is the safer key.
            CourseSystem::Blackboard | CourseSystem::Git => solution.into(),
            // Students type their own ids, and may share one.
            CourseSystem::Gradescope => {
                let line = |member: &Member| {
                    format!(
                        "{} {}\n",
                        member.name,
                        if member.email.is_empty() { &member.id } else { &member.email }
                    )
                };
                self.members.iter().map(line).collect()
            }
        }
    }

    /// Returns the text before the login in a solution's name, for the systems that name a submission after
    /// the assignment and the login.
    pub(crate) fn prefix_in<'a>(&self, solution: &'a str) -> Option<&'a str> {
        let is_named_so = matches!(self.system, CourseSystem::Blackboard | CourseSystem::Git);
        solution.strip_suffix(&self.id).filter(|prefix| is_named_so && !prefix.is_empty())
    }

    /// Recomputes the login as the solution's name without the shortest of `prefixes` that it starts with.
    ///
    /// A login is found by removing the prefix that all names in a download share. The names in a small
    /// download of late work may share more than the whole class's do, which leaves their logins too short.
    pub(crate) fn recompute_login(&mut self, solution: &str, prefixes: &BTreeSet<String>) {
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
