//! What a group file has its solutions and helpers called with.

use super::groups::GroupFile;
use super::helpers::CHECKTESTDATA;
use super::metadata::Metadata;
use super::version::Version;
use crate::checkers::Comparison;
use crate::files::name_text;
use crate::formats::words::Words;
use crate::model::{CaseSpec, Checker, JuryProgram, SettingsLayer};

/// The layer that gives the helpers of `base` their arguments. An error says what is wrong with those.
pub(super) fn layer(file: &GroupFile, base: &CaseSpec, metadata: &Metadata) -> Result<SettingsLayer, String> {
    let flags = [&metadata.validator_flags, all(&file.output_validator_args)].concat();
    let with_flags = |helper: &JuryProgram| JuryProgram { arguments: flags.clone(), ..helper.clone() };
    let checker = match &base.checking.checker {
        Some(Checker::Outside(helpers)) => Checker::Outside(helpers.iter().map(with_flags).collect()),
        _ => Checker::Compare(default_checker(&flags, metadata.version)?),
    };
    let solutions = all(&file.args);
    let of_input = |validator| with_arguments(validator, &[], &file.input_validator_args, solutions);
    let input_path = [JuryProgram::INPUT_PATH.to_string()];
    let of_answer = |validator| with_arguments(validator, &input_path, &file.answer_validator_args, &[]);
    Ok(SettingsLayer {
        checker: Some(checker),
        interactor: base.checking.interactor.as_ref().map(with_flags),
        validators: Some(base.validation.validators.iter().map(of_input).collect()),
        answer_validators: Some(base.validation.answer_validators.iter().map(of_answer).collect()),
        arguments: Some(all(&file.args).to_vec()),
        ..SettingsLayer::default()
    })
}

fn all(words: &Option<Words>) -> &[String] {
    words.as_ref().map_or(&[], |words| &words.all)
}

/// A validator gets its own arguments of `words` or those for all, between `before` and `after`.
fn with_arguments(
    validator: &JuryProgram,
    before: &[String],
    words: &Option<Words>,
    after: &[String],
) -> JuryProgram {
    if validator.recipe.language.as_deref() == Some(CHECKTESTDATA) {
        return validator.clone();
    }
    let mut arguments = before.to_vec();
    if let Some(words) = words {
        let stem = name_text(validator.recipe.path.file_stem().unwrap_or_default());
        let own = words.by_name.get(&stem).or_else(|| words.by_name.get(&validator.name()));
        arguments.extend_from_slice(&own.unwrap_or(words).all);
    }
    arguments.extend_from_slice(after);
    JuryProgram { arguments, ..validator.clone() }
}

fn default_checker(flags: &[String], version: Version) -> Result<Comparison, String> {
    let is_set_twice = |tolerance: &str| {
        flags.iter().filter(|flag| *flag == tolerance || *flag == "float_tolerance").count() > 1
    };
    if version == Version::Final
        && (is_set_twice("float_absolute_tolerance") || is_set_twice("float_relative_tolerance"))
    {
        return Err("the output validator's arguments set a tolerance twice".into());
    }
    Comparison::icpc_default(flags).map_err(|error| error.to_string())
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::formats::yaml::Document;
    use crate::model::Recipe;

    #[test]
    fn a_validator_is_named_with_or_without_its_extension() {
        let text = "args: [x]\ninput_validator_args: {a: [one], b.py: two three}";
        let file = GroupFile::parse(&Document::of(text), Version::Final).unwrap();
        let arguments = |name: &str| {
            let validator = JuryProgram::new("", Recipe::at(name));
            with_arguments(&validator, &[], &file.input_validator_args, all(&file.args)).arguments.join(" ")
        };
        assert_eq!(["a.cpp", "b.py", "c.py"].map(arguments), ["one x", "two three x", "x"]);
    }

    #[test]
    fn only_the_final_version_refuses_a_second_tolerance() {
        let flags = ["float_tolerance", "0.1", "float_absolute_tolerance", "0.2"].map(String::from);
        assert!(default_checker(&flags, Version::Draft).is_ok());
        assert!(default_checker(&flags, Version::Final).unwrap_err().contains("twice"));
    }
}
