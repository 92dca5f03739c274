//! Random workflows of each artifact, and the texts that their runs open with.

use super::chance::{Chance, blob};
use crate::format::Versions;
use crate::run::workflow::{ArtifactKind, Workflow};

pub fn random(chance: Chance) -> Workflow {
    let files: Vec<_> = (0..=chance.below(3, "files")).map(|n| format!("docs/{n}.md")).collect();
    let sketch = |steps: String| Workflow::sketch(&format!("steps:\n{steps}")).unwrap();
    match chance.below(6, "artifact") {
        0 => {
            let budget = 1 + chance.below(4, "budget");
            sketch(format!("- {{documents: d, verifier: v, verifications: {budget}}}")).for_files(&files, 0)
        }
        1 => sketch(stages(chance)).for_files(&files, chance.below(4, "sections")),
        2 | 3 => sketch(rounds(chance, 3, 4)),
        // Few reports, so that most blockers and decisions are about the change.
        _ => sketch(rounds(chance, 2, 2) + "  implementer: i\n"),
    }
}

fn rounds(chance: Chance, most_steps: usize, most_reports: usize) -> String {
    let mut yaml = String::new();
    for step in 0..=chance.below(most_steps, "steps") {
        let chance = chance.about(step);
        yaml += &format!("- verifier: v{step}\n  verifications: {}\n", 1 + chance.below(4, "budget"));
        if chance.one_in(2, "reconciler") {
            yaml += &format!("  reconciler: c{step}\n");
        }
        yaml += "  reports:\n";
        for role in 0..=chance.below(most_reports, "reports") {
            let chance = chance.about(role);
            let reads = (0..role).filter(|read| chance.one_in(2, read));
            let reads = reads.map(|read| format!("r{step}{read}")).collect::<Vec<_>>().join(", ");
            let follow = chance.one_in(3, "follows");
            yaml += &format!("    r{step}{role}: {{ reads: [{reads}], follow: {follow} }}\n");
        }
    }
    yaml
}

/// There are only two names, so that a role often has several stages.
fn stages(chance: Chance) -> String {
    let stage = |chance: Chance| {
        format!("- {{stage: s{}, repairs: {}}}\n", chance.below(2, "name"), chance.below(3, "repairs"))
    };
    (0..=chance.below(3, "stages")).map(|step| stage(chance.about(step))).collect()
}

/// The user's files, or now and then the reports of an earlier set that the run refreshes.
pub fn originals(workflow: &Workflow, chance: Chance) -> Versions {
    let refreshes = workflow.main_artifact() == ArtifactKind::Report && chance.one_in(4, "refreshes");
    let given = workflow.published().filter(|text| refreshes || text.id.file().is_some());
    given.map(|text| (text.id.clone(), blob(&text.id))).collect()
}
