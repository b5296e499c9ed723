// The benchmark's floor: reads an archive through the OTF2 library, a location at a time, and only counts.
#include <otf2/otf2.h>

#include <cstdint>
#include <cstdio>
#include <vector>

namespace {

OTF2_CallbackCode add_location(void* all, OTF2_LocationRef id, OTF2_StringRef, OTF2_LocationType,
                               std::uint64_t, OTF2_LocationGroupRef) {
  static_cast<std::vector<OTF2_LocationRef>*>(all)->push_back(id);
  return OTF2_CALLBACK_SUCCESS;
}

template <class... Fields>
OTF2_CallbackCode count(OTF2_LocationRef, OTF2_TimeStamp, std::uint64_t, void* seen, OTF2_AttributeList*,
                        Fields...) {
  ++*static_cast<unsigned long*>(seen);
  return OTF2_CALLBACK_SUCCESS;
}

}  // namespace

int main(int arguments, char** words) {
  OTF2_Reader* reader = arguments == 2 ? OTF2_Reader_Open(words[1]) : nullptr;
  if (reader == nullptr) return 2;
  OTF2_Reader_SetSerialCollectiveCallbacks(reader);
  std::vector<OTF2_LocationRef> locations;
  std::uint64_t records = 0;
  OTF2_GlobalDefReaderCallbacks* on_definitions = OTF2_GlobalDefReaderCallbacks_New();
  OTF2_GlobalDefReaderCallbacks_SetLocationCallback(on_definitions, add_location);
  OTF2_GlobalDefReader* global = OTF2_Reader_GetGlobalDefReader(reader);
  OTF2_Reader_RegisterGlobalDefCallbacks(reader, global, on_definitions, &locations);
  OTF2_Reader_ReadAllGlobalDefinitions(reader, global, &records);

  OTF2_EvtReaderCallbacks* on_events = OTF2_EvtReaderCallbacks_New();
  OTF2_EvtReaderCallbacks_SetEnterCallback(on_events, count);
  OTF2_EvtReaderCallbacks_SetLeaveCallback(on_events, count);
  OTF2_EvtReaderCallbacks_SetMpiSendCallback(on_events, count);
  OTF2_EvtReaderCallbacks_SetMpiRecvCallback(on_events, count);
  for (const OTF2_LocationRef location : locations) OTF2_Reader_SelectLocation(reader, location);
  OTF2_Reader_OpenDefFiles(reader);
  OTF2_Reader_OpenEvtFiles(reader);
  unsigned long seen = 0;
  for (const OTF2_LocationRef location : locations) {
    OTF2_DefReader* local = OTF2_Reader_GetDefReader(reader, location);
    OTF2_Reader_ReadAllLocalDefinitions(reader, local, &records);
    OTF2_Reader_CloseDefReader(reader, local);
    OTF2_EvtReader* events = OTF2_Reader_GetEvtReader(reader, location);
    OTF2_Reader_RegisterEvtCallbacks(reader, events, on_events, &seen);
    if (OTF2_Reader_ReadAllLocalEvents(reader, events, &records) != OTF2_SUCCESS) return 1;
    OTF2_Reader_CloseEvtReader(reader, events);
  }
  OTF2_EvtReaderCallbacks_Delete(on_events);
  OTF2_GlobalDefReaderCallbacks_Delete(on_definitions);
  OTF2_Reader_Close(reader);
  std::printf("%lu\n", seen);
}
