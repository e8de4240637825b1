//! Chooses the source files that make up one program, as a linker chooses the members of a library.
//!
//! It starts from the file with `main`, and adds a file for each name that is still undefined. Where several files
//! offer that name equally well, each of them gives a program of its own, and the cases decide between those.

use std::collections::{BTreeSet, HashMap};
use std::path::Path;

use super::MOST_CANDIDATES;
use super::tree::{SourceTree, distance, prefer};

/// A source file, with the names that it offers and needs.
#[derive(Debug)]
pub(crate) struct Unit<'a> {
    pub(crate) path: &'a Path,
    /// The names that no other file of the same program may define.
    pub(crate) defines: BTreeSet<String>,
    /// The names that other files may define as well, such as inline functions.
    pub(crate) shares: BTreeSet<String>,
    pub(crate) uses: BTreeSet<String>,
    /// Whether it starts a program.
    pub(crate) has_main: bool,
}

/// One way to make a program. It holds indices of units.
#[derive(Clone)]
pub(crate) struct Selection {
    /// The units that the program needs, starting with its `main`.
    pub(crate) needed: Vec<usize>,
    /// Those of them that were taken in preference to an equally good unit.
    pub(crate) choices: Vec<usize>,
}

/// The units of one tree, indexed by the names that they offer.
pub(crate) struct Linker<'a> {
    tree: &'a SourceTree,
    units: &'a [Unit<'a>],
    providers: HashMap<&'a str, Vec<usize>>,
}

impl<'a> Linker<'a> {
    /// `allows_several_mains` says whether a program may use a file that has another `main`.
    pub(crate) fn new(tree: &'a SourceTree, units: &'a [Unit<'a>], allows_several_mains: bool) -> Self {
        let mut providers: HashMap<&str, Vec<usize>> = HashMap::new();
        for (index, unit) in units.iter().enumerate() {
            if allows_several_mains || !unit.has_main {
                unit.defines
                    .union(&unit.shares)
                    .for_each(|name| providers.entry(name).or_default().push(index));
            }
        }
        Self { tree, units, providers }
    }

    /// Lists the ways to complete the unit `main`. It stops once there are too many to try.
    pub(crate) fn selections(&self, main: usize) -> Vec<Selection> {
        let mut complete = Vec::new();
        let mut pending = vec![(Selection { needed: vec![main], choices: Vec::new() }, 0)];
        while let Some((selection, next)) = pending.pop().filter(|_| complete.len() <= MOST_CANDIDATES) {
            let Some(&user) = selection.needed.get(next) else {
                complete.push(selection);
                continue;
            };
            let mut options =
                self.units[user].uses.iter().map(|name| self.providers_of(name, user, &selection.needed));
            match options.find(|providers| !providers.is_empty()) {
                None => pending.push((selection, next + 1)),
                Some(providers) => pending.extend(providers.iter().rev().map(|&provider| {
                    let mut extended = selection.clone();
                    extended.needed.push(provider);
                    extended.choices.extend((providers.len() > 1).then_some(provider));
                    (extended, next)
                })),
            }
        }
        complete
    }

    /// Lists the best units for giving `name` to the unit `user`. It is empty if `chosen` has the name, or none does.
    fn providers_of(&self, name: &str, user: usize, chosen: &[usize]) -> Vec<usize> {
        let Some(all) = self.providers.get(name) else { return Vec::new() };
        let main = &self.units[chosen[0]];
        if all.iter().any(|unit| chosen.contains(unit))
            || main.defines.contains(name)
            || main.shares.contains(name)
        {
            return Vec::new();
        }
        let is_teachers = |unit: &usize| self.tree.overlaid.contains(self.units[*unit].path);
        let is_supporting = |unit: &usize| self.tree.supporting.contains(self.units[*unit].path);
        let mut best = all.clone();
        // A driver must not be given the solution to another problem.
        best.retain(|unit| !is_teachers(&user) || !is_supporting(unit));
        prefer(&mut best, is_teachers);
        prefer(&mut best, |unit| !is_supporting(unit));
        prefer(&mut best, |unit| !self.clashes(*unit, chosen));
        prefer(&mut best, |unit| self.units[*unit].defines.contains(name));
        // Where the driver was put says nothing about which of a student's versions is meant.
        if !is_teachers(&user) {
            let distance_to = |unit: &usize| distance(self.units[user].path, self.units[*unit].path);
            let least = best.iter().map(distance_to).min();
            best.retain(|unit| Some(distance_to(unit)) == least);
        }
        if best.first().is_some_and(|unit| !self.units[*unit].defines.contains(name)) {
            best.truncate(1);
        }
        best
    }

    /// Returns whether `unit` defines a name that one of `chosen` defines too.
    pub(crate) fn clashes(&self, unit: usize, chosen: &[usize]) -> bool {
        let clashes_with = |other: &usize| !self.units[*other].defines.is_disjoint(&self.units[unit].defines);
        chosen.iter().filter(|other| **other != unit).any(clashes_with)
    }

    /// Returns `needed` and every other unit that fits beside it. Such a unit may take part without being named, as a
    /// class that is loaded by reflection does.
    pub(crate) fn with_optional_units(&self, needed: &[usize]) -> Vec<usize> {
        let mut chosen = needed.to_vec();
        let mut others: Vec<usize> = (0..self.units.len()).filter(|unit| !needed.contains(unit)).collect();
        others.sort_by_key(|unit| distance(self.units[needed[0]].path, self.units[*unit].path));
        for unit in others {
            let Unit { path, has_main, .. } = self.units[unit];
            if !has_main && !self.tree.supporting.contains(path) && !self.clashes(unit, &chosen) {
                chosen.push(unit);
            }
        }
        chosen
    }

    /// Returns whether a driver's `needed` units are all the teacher's, who has defined what the student was to.
    pub(crate) fn replaces_students_work(&self, needed: &[usize]) -> bool {
        let is_teachers = |unit: &usize| self.tree.overlaid.contains(self.units[*unit].path);
        let mut students = (0..self.units.len()).filter(|unit| !is_teachers(unit));
        self.tree.driver.is_some()
            && needed.iter().all(is_teachers)
            && students.any(|unit| self.clashes(unit, needed))
    }

    pub(crate) fn paths(&self, units: &[usize]) -> Vec<&'a Path> {
        units.iter().map(|unit| self.units[*unit].path).collect()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Links the first unit. Each is given as its path, the names that it defines, and those that it uses.
    fn programs(units: &[[&str; 3]]) -> Vec<String> {
        let names = |text: &str| text.split_whitespace().map(String::from).collect::<BTreeSet<_>>();
        let units: Vec<Unit> = units
            .iter()
            .map(|[path, defines, uses]| Unit {
                path: path.as_ref(),
                defines: names(defines),
                shares: BTreeSet::new(),
                uses: names(uses),
                has_main: defines.contains("main"),
            })
            .collect();
        let tree = SourceTree::default();
        let linker = Linker::new(&tree, &units, false);
        let show = |selection: Selection| format!("{:?}", linker.paths(&selection.needed));
        linker.selections(0).into_iter().map(show).collect()
    }

    #[test]
    fn the_nearest_definition_is_taken_and_another_program_offers_nothing() {
        let units = [
            ["v2/m.c", "main", "f abs"],
            ["v1/f.c", "f", ""],
            ["v2/f.c", "f", "g"],
            ["g.c", "g", ""],
            ["x.c", "main abs", ""],
        ];
        assert_eq!(programs(&units), [r#"["v2/m.c", "v2/f.c", "g.c"]"#]);
    }

    #[test]
    fn equally_near_definitions_give_a_program_each() {
        let units = [["m.c", "main", "f g"], ["new.c", "f g", ""], ["old.c", "f g", ""]];
        assert_eq!(programs(&units), [r#"["m.c", "new.c"]"#, r#"["m.c", "old.c"]"#]);
    }
}
