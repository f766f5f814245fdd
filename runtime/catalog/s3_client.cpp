#include "runtime/catalog/s3_client.hpp"

#include "runtime/base/curl_request.hpp"
#include "runtime/text/numbers.hpp"

#include <boost/property_tree/detail/rapidxml.hpp>
#include <unistd.h>

namespace volley {
namespace {

namespace xml = boost::property_tree::detail::rapidxml;

std::string percent_encoded(std::string_view text) {
  const std::unique_ptr<char, void (*)(void*)> encoded{
      curl_easy_escape(nullptr, text.empty() ? "" : text.data(), static_cast<int>(text.size())), curl_free};
  return encoded.get();
}

std::string text_of(const xml::xml_node<>* parent, const char* child) {
  const xml::xml_node<>* const found = parent == nullptr ? nullptr : parent->first_node(child);
  return found == nullptr ? "" : found->value();
}

/// Empty after the last page. A page with no objects need not be the last.
std::string token_after(const xml::xml_node<>* page, const std::string& own_token) {
  if (text_of(page, "IsTruncated") != "true")
    return {};
  std::string token = text_of(page, "NextContinuationToken");
  if (token.empty() || token == own_token)
    throw xml::parse_error{"it cuts a list short, with no way to go on", nullptr};
  return token;
}

/// What an error's body says, if it is S3's XML.
std::string explain(long status, std::string body) try {
  xml::xml_document<> document;
  document.parse<0>(body.data());
  const auto* const error = document.first_node("Error");
  return error == nullptr ? fmt::format("status {}", status)
                          : fmt::format("{} ({})", text_of(error, "Message"), text_of(error, "Code"));
} catch (const xml::parse_error&) {
  return fmt::format("status {}", status);
}

} // namespace

struct s3_client::request {
  const char* method = "GET";
  std::string url;
  std::string subject; ///< For messages.
  const file* source = nullptr;
  file* target = nullptr;
  std::string range; ///< Empty for the whole object.
};

struct s3_client::answer {
  CURLcode outcome = CURLE_OK;
  long status = 0;
  std::string body; ///< Unless it went to the request's target.
  std::string content_range;
  std::string entity_tag;
  std::string bucket_region;

  bool is_success() const { return outcome == CURLE_OK && status / 100 == 2; }
  bool may_pass() const {
    // Amazon tells of a stalled upload with status 400.
    return outcome != CURLE_OK || is_passing_failure(status) ||
           (status == 400 && body.find("<Code>RequestTimeout</Code>") != std::string::npos);
  }
};

/// One libcurl handle, for one thread at a time.
class s3_client::session {
public:
  answer send(const request& wanted, const s3_options& options) {
    request_ = &wanted;
    answer_ = {};
    sent_bytes_ = 0;
    const header_list headers = prepare(options);
    answer_.outcome = curl_easy_perform(curl_.handle());
    answer_.status = curl_.status();
    answer_.content_range = curl_.header("Content-Range");
    answer_.entity_tag = curl_.header("ETag");
    answer_.bucket_region = curl_.header("x-amz-bucket-region");
    if (failure_)
      std::rethrow_exception(std::exchange(failure_, nullptr));
    return std::move(answer_);
  }

private:
  using header_list = std::unique_ptr<curl_slist, void (*)(curl_slist*)>;

  header_list prepare(const s3_options& options) {
    curl_.start(request_->url);
    curl_.set(CURLOPT_CUSTOMREQUEST, request_->method);
    curl_.set(CURLOPT_WRITEFUNCTION, &receive);
    curl_.set(CURLOPT_WRITEDATA, this);
    if (!request_->range.empty())
      curl_.set(CURLOPT_RANGE, request_->range.c_str());
    if (request_->source != nullptr) {
      curl_.set(CURLOPT_UPLOAD, 1L);
      curl_.set(CURLOPT_INFILESIZE_LARGE, static_cast<curl_off_t>(request_->source->size_bytes()));
      curl_.set(CURLOPT_READFUNCTION, &supply);
      curl_.set(CURLOPT_READDATA, this);
    }
    if (!options.access_key.empty()) {
      curl_.set(CURLOPT_AWS_SIGV4, fmt::format("aws:amz:{}:s3", options.region).c_str());
      curl_.set(CURLOPT_USERNAME, options.access_key.c_str());
      curl_.set(CURLOPT_PASSWORD, options.secret_key.c_str());
    }
    // Segments carry checksums of their own.
    header_list headers{curl_slist_append(nullptr, "x-amz-content-sha256: UNSIGNED-PAYLOAD"),
                        curl_slist_free_all};
    if (!options.session_token.empty())
      curl_slist_append(headers.get(), ("x-amz-security-token: " + options.session_token).c_str());
    curl_.set(CURLOPT_HTTPHEADER, headers.get());
    return headers;
  }

  static size_t receive(char* bytes, size_t /*one*/, size_t size, session* self) try {
    if (self->request_->target != nullptr && self->curl_.status() == 200)
      self->request_->target->append({bytes, size});
    else
      self->answer_.body.append(bytes, size);
    return size;
  } catch (...) {
    self->failure_ = std::current_exception();
    return 0;
  }

  static size_t supply(char* bytes, size_t /*one*/, size_t size, session* self) {
    const ssize_t count = pread(self->request_->source->descriptor(), bytes, size, self->sent_bytes_);
    self->sent_bytes_ += count;
    return count < 0 ? CURL_READFUNC_ABORT : count;
  }

  curl_request curl_;
  const request* request_ = nullptr;
  answer answer_;
  off_t sent_bytes_ = 0;
  std::exception_ptr failure_; ///< Of a callback, which must not throw through libcurl.
};

s3_options s3_options_from_environment() {
  s3_options s3;
  for (const auto& [name, setting] :
       {std::pair{"AWS_ACCESS_KEY_ID", &s3.access_key}, std::pair{"AWS_SECRET_ACCESS_KEY", &s3.secret_key},
        std::pair{"AWS_SESSION_TOKEN", &s3.session_token}, std::pair{"AWS_REGION", &s3.region},
        std::pair{"AWS_ENDPOINT_URL", &s3.endpoint}})
    if (const char* given = std::getenv(name); given != nullptr && *given != '\0')
      *setting = given;
  return s3;
}

s3_client::s3_client(std::string_view location, s3_options options) : options_{std::move(options)} {
  const size_t slash = std::min(location.find('/'), location.size());
  bucket_ = location.substr(0, slash);
  prefix_ = location.substr(std::min(slash + 1, location.size()));
  if (bucket_.empty())
    throw query_error{error_category::invalid_input, "Deep storage names no bucket."}.hint(
        "Write s3://bucket/prefix.");
  if (!prefix_.empty() && !prefix_.ends_with('/'))
    prefix_ += '/';
  if (options_.endpoint.empty())
    options_.endpoint = fmt::format("https://s3.{}.amazonaws.com", options_.region);
  if (options_.endpoint.ends_with('/'))
    options_.endpoint.pop_back();
}

s3_client::~s3_client() = default;

void s3_client::upload(const file& source, const std::string& path) {
  perform({.method = "PUT", .url = url_of(path), .subject = path, .source = &source});
}

void s3_client::download(const std::string& path, file& target) {
  perform({.url = url_of(path), .subject = path, .target = &target});
}

s3_client::object_part s3_client::read(const std::string& path, uint64_t first_byte, size_t count) {
  answer got = perform({.url = url_of(path),
                        .subject = path,
                        .range = fmt::format("{}-{}", first_byte, first_byte + count - 1)});
  const size_t slash = got.content_range.find('/');
  const uint64_t total_bytes = slash == std::string::npos
                                   ? got.body.size()
                                   : std::strtoull(&got.content_range[slash + 1], nullptr, 10);
  return {std::move(got.body), total_bytes, std::move(got.entity_tag)};
}

void s3_client::erase(const std::string& path) {
  perform({.method = "DELETE", .url = url_of(path), .subject = path});
}

file_sizes s3_client::list(const std::string& path_prefix) try {
  file_sizes found;
  std::string continuation;
  do {
    // The signature needs the parameters in order.
    const std::string resumption =
        continuation.empty() ? "" : fmt::format("continuation-token={}&", percent_encoded(continuation));
    std::string body = perform({.url = fmt::format("{}/{}?{}list-type=2&prefix={}", options_.endpoint,
                                                   percent_encoded(bucket_), resumption,
                                                   percent_encoded(prefix_ + path_prefix)),
                                .subject = path_prefix})
                           .body;
    xml::xml_document<> document;
    document.parse<0>(body.data());
    const auto* const page = document.first_node("ListBucketResult");
    if (page == nullptr)
      throw xml::parse_error{"no ListBucketResult", nullptr};
    for (const auto* item = page->first_node("Contents"); item != nullptr;
         item = item->next_sibling("Contents")) {
      const std::string key = text_of(item, "Key");
      const int64_t bytes = parse_integer(text_of(item, "Size")).value_or(-1);
      if (!key.starts_with(prefix_ + path_prefix) || bytes < 0)
        throw xml::parse_error{"it lists an object outside the prefix, or with no size", nullptr};
      found.emplace(key.substr(prefix_.size()), bytes);
    }
    continuation = token_after(page, continuation);
  } while (!continuation.empty());
  return found;
} catch (const xml::parse_error& error) {
  throw query_error{error_category::runtime_failure, "The server at [{}] does not answer as S3 does: {}.",
                    options_.endpoint, error.what()};
}

std::string s3_client::url_of(const std::string& path) const {
  const std::string key = fmt::format("{}/{}{}", bucket_, prefix_, path);
  std::string url = options_.endpoint;
  for (size_t start = 0; start <= key.size();) {
    const size_t end = std::min(key.find('/', start), key.size());
    url += "/" + percent_encoded(std::string_view{key}.substr(start, end - start));
    start = end + 1;
  }
  return url;
}

s3_client::answer s3_client::perform(const request& wanted) {
  std::unique_ptr<session> used;
  if (const std::scoped_lock lock{mutex_}; !idle_sessions_.empty()) {
    used = std::move(idle_sessions_.back());
    idle_sessions_.pop_back();
  } else {
    used = std::make_unique<session>();
  }

  answer got = used->send(wanted, options_);
  for (int tries = 1; got.may_pass() && await_retry(tries); ++tries) {
    if (wanted.target != nullptr && (ftruncate(wanted.target->descriptor(), 0) != 0 ||
                                     lseek(wanted.target->descriptor(), 0, SEEK_SET) != 0))
      throw_system_error("empty", wanted.target->path());
    got = used->send(wanted, options_);
  }
  // Amazon takes it for a success to erase what is not there, but not all of its imitators do.
  const bool was_gone = std::string_view{wanted.method} == "DELETE" && got.status == 404 &&
                        got.body.find("NoSuchBucket") == std::string::npos;
  if (!got.is_success() && !was_gone) {
    query_error error{error_category::runtime_failure,
                      "Cannot {} [s3://{}/{}{}]: {}.",
                      wanted.method,
                      bucket_,
                      prefix_,
                      wanted.subject,
                      got.outcome == CURLE_OK ? explain(got.status, got.body)
                                              : curl_easy_strerror(got.outcome)};
    if (!got.bucket_region.empty() && got.bucket_region != options_.region)
      error.hint("The bucket lies in region [{}], not [{}]. Set AWS_REGION.", got.bucket_region,
                 options_.region);
    throw query_error{error};
  }
  const std::scoped_lock lock{mutex_};
  idle_sessions_.push_back(std::move(used));
  return got;
}

} // namespace volley
