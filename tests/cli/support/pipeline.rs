//! A sample in which `average([])` divides by zero, and scripts for the roles that mend it.

use super::{Ran, Stage, write};

pub const CALC: &str = "def average(numbers):\n    return sum(numbers) / len(numbers)\n";
pub const ANALYSIS: &str =
    "#### AN-cause — No guard\n\n> return sum(numbers) / len(numbers)\n> --- `src/calc.py:2`\n";
/// Stands in for pytest.
pub const SHELL_TEST: &str =
    "grep -q 'else 0.0' src/calc.py || { echo 'FAILED test_average_empty'; exit 1; }";
pub const FIX: &str = "sed -i 's|len(numbers).*|len(numbers) if numbers else 0.0|' src/calc.py";

impl Stage {
    pub fn with_calc() -> Self {
        let stage = Self::new();
        write(stage.repo.join("src/calc.py"), CALC);
        write(stage.repo.join("conftest.py"), "");
        write(
            stage.repo.join("tests/test_calc.py"),
            "from src.calc import average\n\n\ndef test_average_empty():\n    assert average([]) == 0.0\n",
        );
        stage.commit("Add the calculator");
        stage.writes("analyst", ANALYSIS);
        stage.writes("reviewer", super::PASS);
        stage.answers("change", "Done.\n", "- corrected: done\n");
        stage
    }

    /// Shell lines that an implementer's job runs in its checkout.
    pub fn implements(&self, job: &str, lines: &str) {
        self.hook(job, &format!("(cd \"$(field source)\"\n{lines}\n)"));
    }

    pub fn pipeline(&self, more: &[&str]) -> Ran {
        self.run("role_pipeline", &[&["-m", "Fix the failing test"], more].concat())
    }
}
