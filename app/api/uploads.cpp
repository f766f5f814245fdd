#include "app/api/uploads.hpp"

#include "runtime/base/error.hpp"
#include "runtime/base/file.hpp"
#include "runtime/json/json.hpp"

#include <climits>
#include <filesystem>

namespace volley {
namespace {

namespace fs = std::filesystem;

constexpr std::chrono::hours abandoned_after{24};

/// The name is kept because its ending tells the readers how the file is compressed.
std::string checked_name(std::string name) {
  if (name.empty() || name == "." || name == ".." || name.size() > NAME_MAX ||
      name.find_first_of(std::string_view{"/\0", 2}) != std::string::npos)
    throw query_error{error_category::invalid_input, "[{}] is not a plain file name.", name};
  return name;
}

} // namespace

class uploads::incoming_file final : public body_sink {
public:
  incoming_file(uploads& owner, std::string name) : owner_{owner}, name_{std::move(name)} {}
  incoming_file(const incoming_file&) = delete;
  incoming_file& operator=(const incoming_file&) = delete;

  ~incoming_file() override {
    if (!is_complete_)
      owner_.erase(id_);
  }

  void append(std::string_view bytes) override {
    if (!file_) {
      id_ = owner_.reserve();
      file_ = file::create(fs::path{owner_.folder_} / id_ / name_);
    }
    file_->append(bytes);
  }

  http_response finish() override {
    is_complete_ = true;
    return json_response(json::object{{"id", id_}, {"path", file_->path()}, {"size", file_->size_bytes()}},
                         201);
  }

private:
  uploads& owner_;
  std::string name_;
  std::string id_;
  std::optional<file> file_;
  bool is_complete_ = false;
};

uploads::uploads(const std::string& data_folder)
    : folder_{fs::weakly_canonical(fs::absolute(data_folder)) / "uploads"} {
  std::error_code error;
  if (fs::create_directories(folder_, error); error)
    throw query_error{error_category::runtime_failure, "Cannot write to the data folder [{}]: {}.",
                      data_folder, error.message()};
  erase_abandoned();
}

uploads::~uploads() {
  while (!ids_.empty())
    erase(std::string{*ids_.begin()});
}

void uploads::add_routes(router& routes) {
  routes.add("PUT", "/volley/v1/uploads/{name}", access_role::writer,
             upload_handler{[this](const http_request& request) {
               return std::make_unique<incoming_file>(*this,
                                                      checked_name(request.path_parameters.at("name")));
             }});
  routes.add("DELETE", "/volley/v1/uploads/{id}", access_role::writer,
             plain_handler{[this](const http_request& request) {
               const std::string& id = request.path_parameters.at("id");
               if (!erase(id))
                 throw query_error{error_category::not_found, "There is no upload with the id [{}].", id};
               return json_response(json::object{{"id", id}});
             }});
}

std::string uploads::reserve() {
  erase_abandoned();
  std::string path = folder_ + "/XXXXXX";
  if (mkdtemp(path.data()) == nullptr)
    throw_system_error("create a folder in", folder_);
  const std::lock_guard lock{mutex_};
  return *ids_.insert(fs::path{path}.filename()).first;
}

bool uploads::erase(const std::string& id) {
  if (const std::lock_guard lock{mutex_}; ids_.erase(id) == 0)
    return false;
  std::error_code left_for_later;
  fs::remove_all(fs::path{folder_} / id, left_for_later);
  return true;
}

void uploads::erase_abandoned() const {
  const auto oldest_kept = fs::file_time_type::clock::now() - abandoned_after;
  std::error_code error; // Another server on this data folder may erase the same ones.
  for (const fs::directory_entry& upload : fs::directory_iterator{folder_, error})
    if (upload.last_write_time(error) < oldest_kept && !error)
      fs::remove_all(upload.path(), error);
}

} // namespace volley
