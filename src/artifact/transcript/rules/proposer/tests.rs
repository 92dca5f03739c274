use super::*;
use crate::artifact::transcript::rules::edit::{TextEdit, spliced};
use crate::artifact::transcript::rules::validation::occurrences;

const GLOSSARY: &str = "terms:
- York
- Songstuff
- Songstuff Radio
- {name: Sean, misheard: shawn}
- {name: Mira Vale, misheard: [Mira, mirror veil]}
- {name: 東京タワー, misheard: 東京多和}
- NovaTech
- Grafana
- Ilse Brandvold
- R&D
- C#
- José
- Eric
- Maria
- Austria
- LinkedIn
- Salesforce
- HubSpot
- Monro
- Descript
- Capital Markets
- Jürgen Müller
- Wei Chen
- Mateo Salinas
- Patreon
- Riverside
- Kubernetes
- Orlo Growth Initiatives
- Tomasz
- Marc Tessier
- Leeann
- Facetime
- {name: kubectl, misheard: cube control}
- {name: iPhone, misheard: eye phone}
- {name: Deloria, misheard: [dell o'rear, d’lore ya]}
- {name: O'Neill, misheard: o'kneel}
";

fn proposals(text: &str, guessing: Guessing) -> Vec<Proposal> {
    Proposer::new(Glossary::parse(GLOSSARY).unwrap()).unwrap().propose(1, text, guessing)
}

fn corrected(text: &str, guessing: Guessing) -> String {
    let edit = |proposal: Proposal| TextEdit {
        span: occurrences(text, &proposal.original_text).remove(proposal.occurrence.unwrap_or(1) - 1),
        text: proposal.corrected_text,
    };
    let confident = proposals(text, guessing).into_iter().filter(|proposal| proposal.confidence >= 0.7);
    spliced(text, &confident.map(edit).collect::<Vec<_>>())
}

#[test]
fn mishearings_case_and_spacing_are_mended_once() {
    for (heard, right) in [
        ("Ask Shawn, then shawn again.", "Ask Sean, then Sean again."),
        ("We met mirror veil's team.", "We met Mira Vale's team."),
        ("At nova tech and novatech.", "At NovaTech and NovaTech."),
        ("Thanks to Ilse brandvold.", "Thanks to Ilse Brandvold."),
        ("[Applause] McDONALD MET MIRROR VEIL", "[Applause] McDONALD MET MIRA VALE"),
        ("Ask josé about c#.", "Ask José about C#."),
        ("Cube control ran. Cube control, or Cube Control?", "Kubectl ran. Kubectl, or kubectl?"),
        ("Eye phone sales rose.", "iPhone sales rose."),
        ("It’s dell o’rear, dell oʼrear or d'lore ya.", "It’s Deloria, Deloria or Deloria."),
        ("Ask o’kneel, O’Neill or o'kneel.", "Ask O’Neill, O’Neill or O'Neill."),
        ("昨日東京多和に行った", "昨日東京タワーに行った"),
    ] {
        assert_eq!(corrected(heard, Guessing::Safe), right);
        assert_eq!(proposals(right, Guessing::Unsafe), [], "a second run changes nothing");
    }
}

#[test]
fn words_that_may_be_right_are_only_suggested() {
    for (heard, guessed) in [
        ("We spoke with Thomas.", "We spoke with Tomasz."),
        ("Then Mark Tesler joined.", "Then Marc Tessier joined."),
        ("then mark tessier joined", "then Marc Tessier joined"),
        ("We call on FaceTime.", "We call on Facetime."),
        ("We fund R and D.", "We fund R&D."),
        ("Ask Jose or Lee Ann.", "Ask José or Leeann."),
        ("Our Sales force grew.", "Our Salesforce grew."),
        ("It is in Graphana's menu.", "It is in Grafana's menu."),
        ("We run two Grafannas.", "We run two Grafanas."),
        ("Ilse Brandvolt'll come.", "Ilse Brandvold'll come."),
        ("Ask Ms Brandvolt.", "Ask Ms Brandvold."),
        ("ASK ABOUT GRAFANNA", "ASK ABOUT GRAFANA"),
    ] {
        assert_eq!(corrected(heard, Guessing::Safe), heard);
        assert!(proposals(heard, Guessing::Safe).iter().all(|proposal| proposal.suggestion), "{heard}");
        assert_eq!(proposals(heard, Guessing::Safe).len(), proposals(heard, Guessing::Unsafe).len());
        assert_eq!(corrected(heard, Guessing::Unsafe), guessed);
        assert_eq!(proposals(guessed, Guessing::Unsafe), [], "a second run changes nothing");
    }
}

#[test]
fn ordinary_words_and_parts_of_names_are_left_alone() {
    for text in [
        "That will work. Work is what I mean.",
        "She wore a shawl, and paid in rand.",
        "The Song was on Songstuff, and Ilse liked it.",
        "Mira Vale said so.",
        "The capital markets and the capital market.",
        "Two Grafanas ran.",
        "They met Marilyn Monroe.",
        "We use Brandfolder and grafton here.",
        "Net sales for the year were a hot spot, in a non-descript way.",
        "Robert Brandvolt met Brandvolt the Great.",
        "De grafiken zijn nieuwe versies van onze graphana.",
        "Vitamin C is linked in a way.",
        "Ask Erica, Mario and an Austrian in Australia.",
        "See grafana.com or write to me@novatech.",
        "Then Miller asked Matty about Patton.",
        "In River City, the Gubru and the rest met.",
        "Mark Eichin met George Miller.",
        "Wen Chen met Wei Cheng.",
        "Our Orlow Growth initiative.",
    ] {
        assert_eq!(corrected(text, Guessing::Safe), text);
        let guesses = proposals(text, Guessing::Unsafe);
        assert!(guesses.iter().all(|guess| guess.reason.as_ref().unwrap().contains("faintly")), "{text}");
    }
}
