"""The checkout keeps the rules of its design."""

import unittest

import source_rules
import symbol_rules
from harness import BUILD, ROOT, main
from layers import NEVER, USES, may_include
from tree import Tree

TREE = Tree(ROOT, BUILD)


class Design(unittest.TestCase):
    def check(self, rule):
        if faults := rule(TREE):
            self.fail("\n".join(["", *faults]))

    def test_the_table_allows_nothing_that_must_never_be(self):
        self.assertEqual([(user, used) for user, used in NEVER if used in may_include(user)], [])
        self.assertEqual({layer for pair in NEVER for layer in pair} - USES.keys(), set())

    def test_includes_follow_the_layers(self):
        self.check(source_rules.includes_against_layering)

    def test_calls_follow_the_layers(self):
        self.check(symbol_rules.calls_against_layering)

    def test_device_knows_no_calling_thread(self):
        self.check(source_rules.thread_state_in_device)

    def test_device_has_no_entry_point(self):
        self.check(symbol_rules.entry_points_in_device)

    def test_runner_never_prints(self):
        self.check(source_rules.printing_in_runner)

    def test_nothing_above_profile_asks_for_the_back_end(self):
        self.check(source_rules.back_end_tests_above_profile)

    def test_files_form_no_call_cycle(self):
        self.check(symbol_rules.call_cycles)

    def test_the_product_uses_all_that_it_defines(self):
        self.check(symbol_rules.unused_definitions)

    def test_a_type_name_has_one_meaning(self):
        self.check(source_rules.types_defined_twice)


main()
