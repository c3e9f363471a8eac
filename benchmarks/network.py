"""Network expansions and checks."""

from harness import Job

NAMED = "K G G1 V V6 V8 Theta H H1 A B D F P Q R S T U".split()  # noqa: SIM905
CHECK = (
    "wickery recursion {0} --total --json | python -c 'import json; print(json.loads(input())[\"algebra\"])'"
)

JOBS = [
    *(Job(f"recursion {name}", f"wickery recursion {name}", 1) for name in NAMED),
    Job("recursion V12, 79 diagrams", "wickery recursion V12", 3),
    Job("recursion V8 through 1/n^5, 628 diagrams", "wickery recursion V8 --order 5", 3),
    Job("the same as JSON", "wickery recursion V8 --order 5 --json", 3),
    Job("recursion V16", "wickery recursion V16 --summary --limit 100000"),
    Job("recursion S through 1/n^3", "wickery recursion S --order 3"),
    Job("the variance of the dNTK", 'wickery expand "Var[dH[0,0,0;a,b,c]]"'),
    Job("a correlation across 20 layers", 'wickery expand "Cov[sigma@1[0,a]^2, z@21[0,b]^2]"'),
    Job("check V6", CHECK.format("V6") + ' | wickery check "V6@(l+1)[a,b,c,d,e,f]" -'),
    Job("check V8", CHECK.format("V8") + ' | wickery check "V8@(l+1)[a,b,c,d,e,f,g,h]" -'),
    Job("recursion V8 from Python", "python -c 'import wickery; print(wickery.recursion(\"V8\"))'", 1),
]
