#include "../workloads/work.h"

#include <vector>

namespace billing
{
template <typename T> struct Ledger {
    NOINLINE double settle(const std::vector<T> &entries)
    {
        return burn(0.3) + (double)entries.size();
    }
};
} // namespace billing

int main()
{
    return billing::Ledger<int>().settle({}) < 0;
}
