"""--html: the page, used in headless Chromium as a reader would use it."""

import lzma
import unittest

from browser import CHROMIUM, Browser
from harness import ROOT, WARPSIGHT, Case, main, nvcc, run
from timelines import HOSTILE, ROUNDS, SUMMARY, write_trace

PATTERNS = ROOT / "tests" / "report" / "wasteful.cu"
MODELLED = ROOT / "tests" / "report" / "modelled.cu"


@unittest.skipUnless(CHROMIUM, "needs Chromium")
class Page(Case):
    @classmethod
    def setUpClass(cls):
        cls.browser = Browser()
        cls.addClassCleanup(cls.browser.close)

    def show(self, *arguments):
        page = self.tmp / "report.html"
        run(WARPSIGHT, "--html", page, *arguments)
        self.browser.prefer("light")
        self.browser.open(page.as_uri())
        self.assertEqual(self.browser.requests, [page.as_uri()])
        return self.browser

    def show_trace(self, rounds=ROUNDS):
        return self.show("-i", write_trace(self.tmp / "trace.json", rounds))

    def view(self):
        return self.browser.evaluate("[page.timeline.from, page.timeline.to]")

    def place_of(self, name):
        """The middle of the first slice of that name, on the screen."""
        return self.browser.evaluate(f"""{{
            const view = page.timeline, {{ slices }} = view;
            view.canvas.scrollIntoView({{ block: "center" }});
            const i = slices.next(slices.descriptions.map((d) => d.name === "{name}"), -1);
            const {{ left, top }} = view.canvas.getBoundingClientRect();
            [left + view.x((slices.start[i] + slices.end[i]) / 2), top + view.y(slices.row(i).line) + 10]
        }}""")

    def test_a_name_stays_text(self):
        browser = self.show_trace()
        self.assertIn(HOSTILE, browser.texts("#kernels td"))
        self.assertEqual(browser.texts("img"), [])

    def test_findings_follow_the_breakdown_and_lead_to_the_timeline(self):
        browser = self.show_trace()
        self.assertEqual(browser.texts("h2")[:3], ["Where the time went", "Findings", "Timeline"])
        self.assertIn("pageable", browser.texts(".finding h3")[0].lower())
        browser.press(".finding button", "Show on the timeline")
        self.assertRegex(browser.texts(".status")[0], "Copy HtoD|cudaMemcpyAsync")
        self.assertEqual(browser.evaluate("page.timeline.marked"), [30_000, 20_030_000])

    def test_the_modelled_card_comes_first_and_a_list_has_a_table(self):
        browser = self.show("--gpu", "t4,h100", nvcc(ROOT / "tests" / "cli" / "cards.cu", "-arch=sm_75", "-lineinfo"), "wide")
        self.assertRegex(browser.texts("main > *")[0], r"^Modelled card: Tesla T4 \(t4\);.*not measured")
        self.assertEqual(browser.texts("#cards th"), ["Kernel", "t4", "h100"])
        self.assertEqual(browser.texts("#cards td:first-child"), ["scale", "tiny"])
        self.assertIn("(3 calls)", browser.texts("#cards td")[-1])

    def test_tables_sort(self):
        browser = self.show_trace()
        names = "#kernels td:first-child"
        self.assertEqual(browser.texts(names), ["zeta", "add", HOSTILE])
        browser.press("#kernels th button", "Calls")
        self.assertEqual(browser.texts(names)[0], "add")
        browser.press("#kernels th button", "Average")
        browser.press("#kernels th button", "Average")
        self.assertEqual(browser.texts(names), ["add", HOSTILE, "zeta"])

    def test_the_mouse_selects_zooms_and_pans(self):
        browser = self.show_trace()
        x, y = self.place_of("Copy HtoD")
        browser.drag(x, y, x)
        self.assertRegex(browser.texts(".status")[0], "Copy HtoD.*takes 20 ms.*64 MiB.*Pageable")
        whole = self.view()[1]
        browser.mouse("Wheel", x, y, deltaX=0, deltaY=-100, modifiers=2)
        start, end = self.view()
        self.assertLess(end - start, 0.7 * whole)
        self.assertAlmostEqual(self.place_of("Copy HtoD")[0], x, delta=2)
        browser.drag(x, y, x - 200)
        self.assertAlmostEqual(self.place_of("Copy HtoD")[0], x - 200, delta=2)

    def test_keys_zoom_and_a_search_goes_from_match_to_match(self):
        browser = self.show_trace()
        whole = self.view()[1]
        browser.mouse("Moved", *self.place_of("Copy HtoD"))
        browser.key("w")
        self.assertLess(self.view()[1], whole)
        browser.evaluate("page.timeline.search.focus()")
        browser.call("Input.insertText", text="aten::")
        self.assertIn(f"{ROUNDS} events", browser.texts(".found")[0])
        browser.key("Enter")
        browser.key("Enter")
        self.assertEqual(browser.evaluate("page.timeline.slices.start[page.timeline.selected]"), 21_040_000)

    def test_a_summary_has_tables_and_no_timeline(self):
        (self.tmp / "log").write_text(SUMMARY)
        browser = self.show("-i", self.tmp / "log")
        self.assertEqual(browser.texts("h2"), ["Where the time went", "Findings", "Kernels"])
        self.assertEqual(browser.texts("#kernels td")[:4], ["add", "100.0%", "2 ms", "2"])

    def test_a_job_shows_its_ranks(self):
        files = [write_trace(self.tmp / f"{rank}.json", 10 + rank, rank) for rank in (0, 1, 2)]
        browser = self.show("-i", *files)
        column = browser.texts("#ranks th").index("Launches") + 1
        self.assertEqual(browser.texts(f"#ranks .card:first-child td:nth-child({column})"), ["12", "13", "14"])

    def test_a_kernel_is_joined_to_its_launch(self):
        browser = self.show_trace()
        browser.press("#kernels a", "zeta")
        self.assertIn("after its launch 84 µs", browser.texts(".status")[0])
        self.assertGreater(self.view()[0], 20e6)
        browser.press(".tools button", "GPU work")
        self.assertLess(self.view()[0], 30e3)

    def test_light_and_dark(self):
        browser = self.show_trace()
        corner = "page.timeline.canvas.getContext('2d').getImageData(1, 1, 1, 1).data[0]"
        self.assertGreater(browser.evaluate(corner), 200)
        browser.prefer("dark")
        browser.settle()
        self.assertLess(browser.evaluate(corner), 50)
        browser.press("nav button", "Light")
        self.assertGreater(browser.evaluate(corner), 200)

    def test_painting_goes_by_pixels_and_not_by_events(self):
        browser = self.show_trace(rounds=20_000)
        boxes = browser.evaluate("""{
            let boxes = 0;
            CanvasRenderingContext2D.prototype.fillRect = () => boxes++;
            page.timeline.paint();
            boxes
        }""")
        self.assertIn(boxes, range(10, 2500))

    def test_source_counts_and_warp_pictures_from_the_software_device(self):
        browser = self.show("--backend", "soft", nvcc(PATTERNS, "-lineinfo"))
        captions = " ".join(browser.texts(".finding figcaption"))
        self.assertIn("global store touches 32 sectors of 32 bytes where 4 would do", captions)
        self.assertIn("shared load asks one bank for 32 words", captions)
        self.assertEqual(len(browser.texts(".finding [data-unit=sectors] rect.lane")), 32)
        self.assertEqual(browser.texts(".finding h3")[0], "Bug: out-of-bounds in stray")

        browser.press(".finding:has(figure[data-unit=sectors]) button", "Show the source")
        cells = browser.texts("tr.target td")
        self.assertEqual(cells[1].strip(), "out[i * 32] = 2.0f * i + 1.0f; // </script>")
        self.assertIn("8×", cells)
        self.assertIn("12.5%", browser.texts("#kernels td[title^=gst_efficiency]"))
        self.assertIn("scatter", " ".join(browser.texts("#roofline circle")))

        browser.press("summary b", "write_doubles")
        doubles = "of 8 bytes goes 16 lanes at a time, and this group asks one bank for 2 words"
        self.assertIn(doubles, " ".join(browser.texts("#source figcaption")))

    def test_estimated_times_by_line_and_what_bounds_a_kernel(self):
        browser = self.show("--backend", "soft", nvcc(MODELLED, "-lineinfo", "-arch=sm_90"), "32")
        self.assertIn("Times are estimated", browser.texts(".status")[0])
        self.assertEqual(browser.texts("#source th")[2:4], ["Share", "Estimated time"])
        shares = [float(text[:-1]) for text in browser.texts("#source details[open] td.share")]
        self.assertAlmostEqual(sum(shares), 100, delta=1)
        self.assertIn("Bound by", browser.texts("#roofline th"))
        self.assertEqual(len(browser.texts("#roofline circle:not(.untimed)")), 2)
        self.assertIn("memory", browser.texts("#stalls th")[1])
        self.assertEqual(browser.texts("#stalls td")[0], "gather")

    def test_a_profile_from_before_the_time_model_has_marks_and_hollow_dots(self):
        browser = self.show("-i", ROOT / "tests" / "profile" / "version-1" / "soft.db")
        self.assertIn("Times are the CPU's", browser.texts(".status")[0])
        self.assertEqual(len(browser.texts("#roofline circle.untimed")), 2)
        self.assertNotIn("Stalls", browser.texts("h2"))

    def test_the_source_view_says_what_warps_wait_for(self):
        recorded = self.tmp / "deep.db"
        recorded.write_bytes(lzma.decompress((ROOT / "tests" / "report" / "deep.h100.db.xz").read_bytes()))
        page = self.show("-i", recorded)
        page.evaluate("page.source.listings.forEach((listing) => page.source.open(listing))")
        notes = page.evaluate("[...document.querySelectorAll('p.stall')].map((note) => note.textContent)")
        self.assertRegex(" ".join(notes), r"a busy arithmetic unit \(68%\).* To try: Do less of this arithmetic")
        self.assertRegex(notes[0], r"loads from global or local memory .* the fix of this kernel's finding")


if __name__ == "__main__":
    main()
