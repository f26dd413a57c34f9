registry(writer)
module(report ws_job ws_findings)
include(html/page/page.cmake)
