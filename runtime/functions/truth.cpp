#include "runtime/functions/truth.hpp"

#include "runtime/functions/vectors.hpp"

namespace volley {

truths truths_of(const column& booleans) {
  const int64_t zero = 0;
  truths answers = vectors::compare(vectors::relation::not_equal, vectors::each(booleans.integers()),
                                    vectors::always(zero), booleans.size());
  set_unknown_where(booleans.nulls(), answers);
  return answers;
}

column booleans_of(const truths& answers) {
  const int64_t one = 1;
  const int64_t zero = 0;
  column booleans = column::of_integers(
      vectors::blend(answers.span(), vectors::always(one), vectors::always(zero)).share());
  if (vectors::count(answers.span(), truth::unknown) == 0)
    return booleans;
  buffer<uint8_t> nulls{answers.size()};
  std::ranges::transform(answers, nulls.data(), [](truth answer) { return answer == truth::unknown; });
  return booleans.with_nulls(nulls.share());
}

void set_unknown_where(const null_flags& nulls, truths& answers) {
  std::transform(nulls.begin(), nulls.end(), answers.begin(), answers.begin(),
                 [](uint8_t is_null, truth answer) { return is_null != 0 ? truth::unknown : answer; });
}

void negate(truths& answers) {
  std::ranges::transform(answers, answers.begin(), opposite);
}

} // namespace volley
