"""The time model meets its targets on the corpus, and docs/time-model.md lists every miss."""

import accuracy
import harness


class Accuracy(harness.Case):
    @classmethod
    def setUpClass(cls):
        cls.cases = accuracy.compare("h100")

    def test_each_part_meets_the_targets(self):
        for part in accuracy.PARTS:
            with self.subTest(part):
                score = accuracy.score([case for case in self.cases if case.part == part])
                self.assertLessEqual(score.median_error, 0.15)
                self.assertGreaterEqual(score.near, 0.9)
                self.assertGreaterEqual(score.ordered, 0.97)
                self.assertGreaterEqual(score.occupancy, 0.85)
                self.assertGreaterEqual(score.instructions, 0.9)

    def test_every_miss_is_published(self):
        page = accuracy.PAGE.read_text()
        self.assertEqual([case.name for case in self.cases if not case.is_near() and f"`{case.name}`" not in page], [])


if __name__ == "__main__":
    harness.main()
