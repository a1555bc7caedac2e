// Spends its time in code that the runtime generates.
function isPrime(number) {
  for (let divisor = 2; divisor * divisor <= number; divisor++) if (number % divisor === 0) return false;
  return true;
}

function countPrimes(limit) {
  let count = 0;
  for (let number = 2; number < limit; number++) count += isPrime(number);
  return count;
}

console.log(countPrimes(2000000));
