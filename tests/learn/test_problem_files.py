import re

import pytest

from prolog_mr import PrologError
from prolog_mr.ilp import Cover, Problem


def learn(stem, **settings):
    with Problem(stem, **settings) as problem:
        return problem.learn()


@pytest.mark.parametrize(
    "resave",
    [
        lambda text: text.replace(b"\n", b"\r\n"),
        lambda text: b"\xef\xbb\xbf" + text,
        lambda text: text.rstrip(),
        lambda text: b"\n% a title\n\n" + text.replace(b"\n", b"\n\n"),
    ],
    ids=["crlf", "bom", "no final newline", "empty lines"],
)
def test_files_as_people_save_them(family, daughter_rule, resave):
    stem = family()
    for file in stem.parent.glob("family.*"):
        file.write_bytes(resave(file.read_bytes()))
    assert learn(stem).rules == [Cover(daughter_rule, 3, 0)]


def test_a_directory_names_its_only_problem(family, daughter_rule):
    folder = family().parent
    theory = learn(folder)
    assert theory.clauses == [daughter_rule]
    assert repr(theory) == "<Theory of 1 clause(s): accuracy 100.0% in training>"
    family(name="second")
    with pytest.raises(PrologError, match="does not exist"):
        learn(folder)


@pytest.mark.parametrize("neg", ["", None], ids=["empty", "missing"])
def test_without_negatives_the_bare_head_is_the_theory(family, neg):
    assert learn(family(neg=neg)).clauses == ["daughter(_, _)."]


def test_duplicate_examples_count_twice(family, daughter_rule):
    assert learn(family(pos="daughter(mary, ann).\n" * 2)).rules == [Cover(daughter_rule, 2, 0)]


def test_stem_may_name_the_background_file(family, daughter_rule):
    assert learn(f"{family()}.b").clauses == [daughter_rule]


def test_consulted_files_are_found_from_the_file_that_names_them(family, tmp_path, capfd):
    (tmp_path / "parts").mkdir()
    (tmp_path / "parts" / "outer.pl").write_text(":- [inner].\n:- include(more).\n")
    (tmp_path / "parts" / "inner.pl").write_text("a(1). b(1). a(2).\n")
    (tmp_path / "parts" / "more.pl").write_text("greeting --> [hello].\n")
    with Problem(family(":- consult('parts/outer').\n")) as problem:
        [cover] = problem.coverage("daughter(_, _) :- a(2), b(1), greeting([hello], [])")
    assert (cover.pos, cover.neg) == (3, 3)
    assert capfd.readouterr().err == ""


def test_a_second_file_replaces_a_predicate_as_consulting_does(family, tmp_path, capfd):
    (tmp_path / "other.pl").write_text("female(tom).\n")
    with Problem(family(":- [other].\n")) as problem:
        [cover] = problem.coverage("daughter(A, _) :- female(A)")
    assert (cover.pos, cover.neg) == (0, 1)
    assert "replaces the clauses of female/1" in capfd.readouterr().err


def test_directives_of_an_ordinary_program(family):
    stem = family(
        """
        :- op(700, xfx, likes).
        :- table above/2.
        above(X, Y) :- above(X, Z), parent(Z, Y).
        above(X, Y) :- parent(X, Y).
        :- if(fail). ann likes tom. :- elif(true). ann likes eve. :- else. ann likes ian. :- endif.
        :- dynamic late/1.
        :- initialization(assertz(late(eve))).
        """
    )
    clauses = ["daughter(A, B) :- above(B, A)", "daughter(A, _) :- ann likes A, late(A)"]
    with Problem(stem, depth=1000) as problem:
        assert [cover[1:] for cover in problem.coverage(clauses)] == [(3, 3), (1, 1)]


def test_one_file_form(tmp_path):
    (tmp_path / "one.pl").write_text(
        """
        :- use_module(library(aleph)).
        :- aleph.
        :- aleph_set(noise, 1).
        :- aleph.  % As in Aleph, this undoes the setting.
        :- modeh(1, even(+n)).
        :- modeb(1, half(+n, -n)).
        :- determination(even/1, half/2).
        :- begin_bg.
        half(2, 1). half(4, 2).
        :- end_bg.
        :- begin_in_pos.
        even(2). even(4).
        :- end_in_pos.
        :- begin_in_neg.
        even(3).
        :- end_in_neg.
        """
    )
    assert learn(tmp_path / "one.pl").rules == [Cover("even(A) :-\n    half(A, _).", 2, 0)]


CLASSIC_ALEPH = "% A stand-in\naleph_version(5).\nmodeh(_, _).\nmodeb(_, _).\n"
MODULE_ALEPH = ":- module(aleph, [modeh/2, modeb/2]).\nmodeh(_, _).\nmodeb(_, _).\n"


@pytest.mark.parametrize(
    ("line", "copy", "text"),
    [
        (":- use_module(aleph).", "aleph.pl", MODULE_ALEPH),
        (":- use_module('./tools/学習.pl', [modeh/2]).", "tools/学習.pl", MODULE_ALEPH),
        (":- use_module([library(lists), tools/aleph]).", "tools/aleph.pl", MODULE_ALEPH),
        (":- consult('tools/learner').", "tools/learner.pl", CLASSIC_ALEPH),
        (":- include(aleph5).", "aleph5.pl", CLASSIC_ALEPH),
        ("?- ['/home/gone/Aleph_orig.pl'].", None, None),
        (":- ensure_loaded('../../aleph'), aleph.", None, None),
        (":- ensure_loaded(library(aleph_orig)).", None, None),
        (":- use_module(library(prolog_mr/induce)).", None, None),
        (":- initialization((induce, write_rules, halt)).", None, None),
        (":- aleph:induce(_), halt(3).", None, None),
    ],
)
def test_lines_that_load_or_drive_aleph_are_passed_over(
    family, daughter_rule, capfd, line, copy, text
):
    background = family().with_suffix(".b")
    background.write_text(f"{line}\n{background.read_text('utf-8')}", "utf-8")
    if copy:
        (background.parent / copy).parent.mkdir(exist_ok=True)
        (background.parent / copy).write_text(text)
    assert learn(background).clauses == [daughter_rule]
    assert capfd.readouterr().err == ""


def test_a_file_that_only_has_alephs_name_is_read(family, tmp_path):
    (tmp_path / "aleph.pl").write_text("prune((_ :- _, _)).\n")
    assert learn(family(":- [aleph]."), noise=1).clauses == ["daughter(A, _) :-\n    female(A)."]


def test_clauses_for_a_librarys_hook_are_kept(family, capfd):
    more = """
        :- use_module(library(arithmetic)).
        :- arithmetic_function(dozen/0).
        dozen(12).
        old(X) :- X is dozen + 1.
        """
    with Problem(family(more)) as problem:
        assert problem.coverage("daughter(_, _) :- old(13)")[0].pos == 3
    assert capfd.readouterr().err == ""


def test_example_files_named_by_settings(family, tmp_path):
    (tmp_path / "first").write_text("daughter(mary, ann).\n")
    (tmp_path / "second").write_text("daughter(eve, tom).\n")
    (tmp_path / "unseen").write_text("daughter(zoë, eve).\ndaughter(ian, ann).\n", "utf-8")
    settings = ":- set(train_pos, [first, second]).\n:- set(test_pos, unseen).\n"
    theory = learn(family(settings, pos=None), test_neg=tmp_path / "family.n")
    assert (theory.train, theory.test) == ((2, 0, 0, 3), (1, 0, 1, 3))


@pytest.mark.parametrize(
    ("files", "message"),
    [
        ({"more": ":- [absent].\n"}, r"family\.b:8:(?s:.*)absent"),
        ({"more": ":- open('absent.csv', read, _).\n"}, r"family\.b:8:(?s:.*)absent"),
        ({"pos": "daughter(mary, ann).\n42.\n"}, r"family\.f:2:(?s:.*)must be a fact"),
        ({"neg": "daughter(tom, ann)\ndaughter(eve, ann).\n"}, r"family\.n:[12]:.*[Ss]yntax"),
        ({"pos": None}, r"family\.f"),
        ({"pos": "daughter(Mary, ann).\n"}, "holds a variable"),
        ({"more": ":- set(train_pos, nowhere).\n"}, "nowhere"),
        ({"more": ":- [aleph_prune].\n"}, "aleph_prune"),
        ({"neg": "% no\rdaughter(tom, ann).\r"}, r"family\.n:1:(?s:.*)carriage return"),
    ],
)
def test_errors_say_where(family, files, message):
    with pytest.raises(PrologError, match=message):
        learn(family(**files))


def test_terms_with_syntax_errors_are_skipped_with_a_warning(family, capfd):
    more = "tall(a b).\ntall(mary).\ntall(zoë)\ntall(ian).\ntall(eve).\ntall(tom"
    with Problem(family(more)) as problem:
        assert problem.coverage("daughter(A, _) :- tall(A)")[0][1:] == (2, 1)
    lines = re.findall(r"family\.b:(\d+):.*Syntax error", capfd.readouterr().err)
    assert lines == ["8", "10", "13"]


@pytest.mark.parametrize(
    ("more", "warning"),
    [
        (":- set(colour, red).", "colour"),
        (":- modeb(1, tall(+person)). :- determination(daughter/2, tall/1).", "tall/1"),
        (":- yap_flag(unknown, fail).", "yap_flag"),
        (":- modeb(many, p(+a)).", "many"),
        (":- atom_length(_, _).", "family.b:8:"),
        ("tall(_) :- 3.", "family.b:8:"),
        ("X. 42. :- Y.", "family.b:8:"),
        (":- set(test_pos, 'later.f').", "later.f does not exist"),
    ],
)
def test_doubtful_declarations_get_a_warning(family, daughter_rule, capfd, more, warning):
    assert learn(family(more)).clauses == [daughter_rule]
    assert warning in capfd.readouterr().err


@pytest.mark.parametrize(
    ("pos", "clauses", "warning"),
    [("", [], "no positive examples"), ("son(ian, tom).", ["son(ian, tom)."], "son/2")],
)
def test_examples_that_can_give_no_rule_get_a_warning(family, capfd, pos, clauses, warning):
    assert learn(family(pos=pos)).clauses == clauses
    assert warning in capfd.readouterr().err


def test_only_the_final_value_of_a_setting_is_judged(family, daughter_rule):
    stem = family(":- set(evalfn, f). :- set(evalfn, wracc). :- set(resample, 3).")
    assert learn(stem, resample=1).clauses == [daughter_rule]


@pytest.mark.parametrize(
    "setting",
    [{"resample": 2}, {"search": "ibs"}, {"evalfn": "mse"}, {"permute_bottom": True}],
    ids=str,
)
def test_settings_that_only_aleph_honours_are_refused_for_learning_alone(family, setting):
    with Problem(family(), **setting) as problem:
        assert problem.coverage("daughter(A, _) :- female(A)")[0].pos == 3
        with pytest.raises(PrologError, match=f"{next(iter(setting))}(?s:.*)prolog-mr aleph"):
            problem.learn()


@pytest.mark.parametrize("setting", [{"nodes": "many"}, {"noise": -1}, {"evalfn": "f"}], ids=str)
def test_senseless_settings_are_named(family, setting):
    with pytest.raises(PrologError, match=f"setting {next(iter(setting))} is"):
        learn(family(), **setting)


@pytest.mark.parametrize(
    ("modes", "facts", "built", "first"),
    [
        (["#a,+a", "+a,+a", "#b,+a"], "p(a3,a3). p(a1,a1).", 5, "t(a1)."),
        (["+a,#a", "#b,+a"], "p(a1,a1). p(a1,a1).", 3, "t(A) :-\n    p(A, a1)."),
        (["-b,+a", "#b,+a", "+a,-a"], "p(a3,a1). p(a1,a2).", 2, "t(A) :-\n    p(_, A)."),
    ],
)
def test_commutative_literals_of_several_modes(tmp_path, modes, facts, built, first):
    """The expected values are Aleph's."""
    declarations = ["modeh(1, t(+a))", *(f"modeb(*, p({mode}))" for mode in modes)]
    declarations += ["determination(t/1, p/2)", "commutative(p/2)"]
    (tmp_path / "t.b").write_text("".join(f":- {line}.\n" for line in declarations) + facts)
    (tmp_path / "t.f").write_text("t(a1). t(a1). t(a2).")
    (tmp_path / "t.n").write_text("t(z). t(a3).")
    theory = learn(tmp_path / "t")
    assert (theory.clauses_built, theory.clauses[0]) == (built, first)
