const [a, b] = require("fs").readFileSync("/dev/stdin", "utf8").split(" ").map(Number);
const depth = (n) => (n ? depth(n - 1) + 1 : 0);
console.log(a + b + depth(200000) - 200000);
