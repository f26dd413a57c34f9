// Keeps the list of the rules that lack their evidence.
#include "findings/rule.h"

void rule_lacks(Diagnosis *diagnosis, const char *remedy) {
    Findings *findings = diagnosis->findings;
    if (arrlen(findings->unchecked) && arrlast(findings->unchecked).rule == diagnosis->rule->id)
        return;
    arrput(findings->unchecked, ((Unchecked){diagnosis->rule->id, remedy}));
}
